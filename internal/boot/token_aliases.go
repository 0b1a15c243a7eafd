package boot

// This file goes when token.go has these names.

type generatedToken = invention

func generateToken(t Target) generatedToken { return invent(t) }
