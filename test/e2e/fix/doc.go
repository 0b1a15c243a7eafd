// Package fix tests the guards, and `rampart fix` on servers that run. Run ./install first.
package fix
