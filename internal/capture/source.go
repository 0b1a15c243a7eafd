package capture

// Source is what the repository says about the server. It explains findings and never decides one.
type Source struct {
	// Anchor takes the findings that have no better place. It is zero outside a repository.
	Anchor Location `json:"anchor,omitzero"`
}

// A Location is a line of a file in the repository.
type Location struct {
	// Path is relative to the repository's root, with forward slashes.
	Path string `json:"path"`
	Line int    `json:"line"`
}
