package audit

import (
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/sdk"
)

// topics stands in until each rule declares its own. The rules that are not here have none.
var topics = map[sdk.Topic]string{
	sdk.Host:                "RBND02 RBND07",
	sdk.Origin:              "RBND01 RBND03 RBND04 RBND06 RBND08 CORS05",
	sdk.CORS:                "CORS01 CORS02 CORS03 CORS04 CORS06",
	sdk.SessionIDs:          "SESS01 SESS02 SESS03 SESS04 SESS07",
	sdk.UnknownSessions:     "SESS05 SESS06 SESS08",
	sdk.SessionOwner:        "SESS09",
	sdk.Authentication:      "AUTH01 AUTH03 AUTH04 AUTH05 AUTH06 AUTH07 AUTH08 AUTH10 AUTH11 AUTH13",
	sdk.TokenValidation:     "AUTH02 OAUTH02 OAUTH03 OAUTH04 OAUTH05",
	sdk.Audience:            "OAUTH01",
	sdk.AuthorizationServer: "OAUTH06 OAUTH07 OAUTH08 OAUTH09 OAUTH10 OAUTH11 OAUTH12",
	sdk.BodyParsing:         "AUTH12",
	sdk.BodySize:            "LIMIT01",
	sdk.BatchSize:           "LIMIT03",
	sdk.ContentType:         "PARSE01",
	sdk.JSONKeys:            "PARSE02",
	sdk.ErrorPages:          "XPORT04",
	sdk.Crash:               "LIMIT04",
	sdk.Route:               "ROUTE01 ROUTE02 ROUTE03 ROUTE04 ROUTE05",
	sdk.SDKAdvisory:         "SDK01",
}

func init() { sdk.TopicOfRule = TopicOf }

// TopicOf says what a rule's findings are about.
func TopicOf(rule string) sdk.Topic {
	for topic, ids := range topics {
		if slices.Contains(strings.Fields(ids), rule) {
			return topic
		}
	}
	return ""
}
