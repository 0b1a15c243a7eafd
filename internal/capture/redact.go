package capture

import (
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/secret"
)

// This file keeps the old names working until their callers have moved to packages secret and inert.

type (
	// Placeholder is [secret.Mask].
	Placeholder = secret.Mask
	// Secrets is [secret.List].
	Secrets = secret.List
	// Redactor is [secret.Redactor].
	Redactor = secret.Redactor
)

// The masks.
const (
	Token        = secret.Token
	SecondToken  = secret.SecondToken
	AlteredToken = secret.AlteredToken
	SecretHeader = secret.Header
	Password     = secret.Password
	Query        = secret.Query
	OtherSecret  = secret.Setting
	SessionID    = secret.SessionID
)

// Clip is [inert.Clip].
func Clip(text string, limit int) string { return inert.Clip(text, limit) }
