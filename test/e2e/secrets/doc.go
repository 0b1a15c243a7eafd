// Package secrets plants a secret wherever one can enter rampart, and looks for it in everything that comes out.
package secrets
