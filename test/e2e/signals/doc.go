// Package signals checks that a local server ends with rampart, however rampart ends.
package signals
