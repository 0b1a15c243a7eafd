package scan

import (
	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/secret"
)

// Secrets lists what the options hold, or lead to, that no output may.
func Secrets(o options.Options) secret.List {
	list := jobOf(o).Secrets()
	list.Add(o.Output.GitHubToken, secret.Password)
	return list
}

// keysInRoutes finds the keys that a capture of an older rampart holds in clear.
func keysInRoutes(c *capture.Capture) secret.List {
	list := secret.List{}
	for _, endpoint := range c.Endpoints {
		list.AddPath(endpoint.Route)
	}
	for _, miss := range c.Misses {
		if miss.Named {
			list.AddPath(miss.Route)
		}
	}
	return list
}

// redactedConfig is nil when no configuration file was read.
func redactedConfig(config options.Config, secrets secret.List) *audit.Config {
	if config.Path == "" {
		return nil
	}
	redacted, redactor := &audit.Config{File: config.Name}, secrets.Redactor()
	for _, setting := range config.Settings {
		setting.Value = secret.Scrub(redactor.Text(setting.Value))
		redacted.Settings = append(redacted.Settings, setting)
	}
	return redacted
}
