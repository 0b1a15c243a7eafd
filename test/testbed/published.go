package testbed

// Published is a fixture whose packages are servers as their makers publish them. Its program is not used.
func Published() Fixture { return Fixture{Name: "published", SDK: "published", Program: "ts-cors"} }
