package signin

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
)

var (
	agreeing = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(allow|approve|accept|authori[sz]e|continue|(log|sign) ?in)\b`)
	})
	declining = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(deny|decline|reject|refuse|cancel|no|not|don.t|(log|sign) ?out)\b`)
	})
)

// An action is a form with the button that agrees, or a link.
type action struct {
	method, target string
	// fields is nil for a link.
	fields url.Values
	// passwordField names the one field that is left to fill in.
	passwordField string
}

// A page holds the first of each kind of thing that a user who agrees could click.
type page struct {
	form, passwordForm, link *action
	// asksForLogin is set when a form has a field that the user must fill in.
	asksForLogin bool
}

func readPage(text string) page {
	var p page
	document, err := html.Parse(strings.NewReader(text))
	if err != nil {
		return p
	}
	for node := range document.Descendants() {
		switch tagOf(node) {
		case "form":
			p.addForm(node)
		case "a":
			if p.link == nil && isAgreeingLink(node) {
				p.link = &action{method: http.MethodGet, target: attribute(node, "href")}
			}
		}
	}
	return p
}

func (p *page) addForm(node *html.Node) {
	form, err := readForm(node)
	switch {
	case err != nil:
		p.asksForLogin = p.asksForLogin || errors.Is(err, ErrAsksForLogin)
	case form.passwordField == "":
		p.form = cmp.Or(p.form, &form)
	case form.method == http.MethodPost:
		p.passwordForm, p.asksForLogin = cmp.Or(p.passwordForm, &form), true
	default:
		p.asksForLogin = true
	}
}

// choose returns nil when there is no way on.
func (p page) choose(hasPassword bool) *action {
	if hasPassword {
		return cmp.Or(p.form, p.passwordForm, p.link)
	}
	return cmp.Or(p.form, p.link)
}

func isAgreeingLink(link *html.Node) bool {
	label, target := labelOf(link), attribute(link, "href")
	return target != "" && target[0] != '#' && agreeing().MatchString(label) && !declining().MatchString(label)
}

func readForm(form *html.Node) (action, error) {
	a := action{method: http.MethodGet, target: attribute(form, "action"), fields: url.Values{}}
	if strings.EqualFold(attribute(form, "method"), http.MethodPost) {
		a.method = http.MethodPost
	}
	var button *html.Node
	for node := range form.Descendants() {
		name, value := attribute(node, "name"), attribute(node, "value")
		switch controlType(node) {
		case "":
		case "submit":
			if button == nil && !declining().MatchString(labelOf(node)+" "+value) {
				button = node
			}
		case "password":
			a.passwordField = name
		case "checkbox", "radio":
			if hasAttribute(node, "checked") || hasAttribute(node, "required") {
				a.fields.Add(name, cmp.Or(value, "on"))
			}
		case "hidden":
			a.fields.Add(name, value)
		default:
			if value == "" {
				return action{}, ErrAsksForLogin
			}
			a.fields.Add(name, value)
		}
	}
	if button == nil {
		return action{}, ErrNoForm
	}
	a.fields.Add(attribute(button, "name"), attribute(button, "value"))
	a.fields.Del("")
	a.target = cmp.Or(attribute(button, "formaction"), a.target)
	return a, nil
}

// controlType is empty for what adds nothing to a form.
func controlType(node *html.Node) string {
	kind := strings.ToLower(attribute(node, "type"))
	switch {
	case kind == "button" || kind == "reset" || hasAttribute(node, "disabled"):
		return ""
	case tagOf(node) == "button":
		return "submit"
	case tagOf(node) == "input":
		return cmp.Or(kind, "text")
	default:
		return ""
	}
}

func tagOf(node *html.Node) string {
	if node.Type != html.ElementNode {
		return ""
	}
	return node.Data
}

func labelOf(node *html.Node) string {
	var label strings.Builder
	for child := range node.Descendants() {
		if child.Type == html.TextNode {
			label.WriteString(child.Data)
		}
	}
	return label.String()
}

func attribute(node *html.Node, name string) string {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func hasAttribute(node *html.Node, name string) bool {
	return slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == name })
}
