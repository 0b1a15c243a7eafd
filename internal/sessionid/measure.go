// Package sessionid measures a sample of session ids, and forges one in their shape.
package sessionid

// A Measurement is what a sample of ids shows, without the ids.
type Measurement struct {
	Count int `json:"count"`
}
