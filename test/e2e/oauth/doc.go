// Package oauth tests scans of servers that take OAuth tokens, or that make their own keys, with the built program.
package oauth
