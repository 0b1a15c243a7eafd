package loopback

import "testing"

func TestHost(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost": true, "LocalHost.:80": true, "app.localhost": true, "127.0.0.2:8000": true,
		"::1": true, "[::1]:8000": true, "0.0.0.0": true,
		"": false, "localhost.example": false, "127.0.0.1.example:80": false, "192.0.2.1": false, "[2001:db8::1]:80": false,
	} {
		if got := Host(host); got != want {
			t.Errorf("Host(%q) = %v", host, got)
		}
	}
}
