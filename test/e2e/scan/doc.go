// Package scan tests `rampart scan` as a whole process, against a real Docker engine.
package scan
