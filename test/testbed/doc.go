// Package testbed runs small servers on the real MCP SDKs, for tests and benchmarks.
// It needs the checkout, and downloads nothing except in [Install].
package testbed
