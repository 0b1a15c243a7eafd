package shape

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Past these, a document would take many times its own size in memory.
const (
	deepest         = 1000
	longestBasePath = 1000
)

var errTooLarge = errors.New("the description is too large")

// Operations returns the methods of each path of an OpenAPI or Swagger document, with its base path put in front.
// It reads as a stream, and stops after mostPaths. If it could not read to the end, it returns what it has.
func Operations(document io.Reader, mostPaths int) (operations map[string][]string, isWhole bool) {
	d := description{decoder: json.NewDecoder(document), mostPaths: mostPaths, methods: map[string][]string{}}
	err := d.eachField(d.readField)
	if len(d.base) > longestBasePath {
		return nil, false
	}
	operations = map[string][]string{}
	for path, methods := range d.methods {
		operations[strings.TrimSuffix(d.base, "/")+path] = slices.Sorted(slices.Values(methods))
	}
	return operations, err == nil
}

// A description is what has been read of a document so far.
type description struct {
	decoder   *json.Decoder
	mostPaths int
	base      string
	methods   map[string][]string
}

var origin = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([a-z{}]+:)?//[^/]*`) })

func (d *description) readField(name string) error {
	switch name {
	case "paths":
		return d.eachField(d.readPath)
	case "basePath":
		return d.decode(&d.base)
	case "servers":
		var first [1]struct{ URL string }
		err := d.decode(&first)
		if first[0].URL != "" {
			d.base = origin().ReplaceAllString(first[0].URL, "")
		}
		return err
	default:
		return d.skipValue()
	}
}

func (d *description) readPath(path string) error {
	if len(d.methods) == d.mostPaths {
		return errTooLarge
	}
	return d.eachField(func(name string) error {
		isMethod := slices.Contains([]string{"get", "post", "put", "patch", "delete"}, name)
		if isMethod && !slices.Contains(d.methods[path], strings.ToUpper(name)) {
			d.methods[path] = append(d.methods[path], strings.ToUpper(name))
		}
		return d.skipValue()
	})
}

// decode reads the next value. One of the wrong type does not hide the rest of the document.
func (d *description) decode(into any) error {
	err := d.decoder.Decode(into)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
		return nil
	}
	return err
}

// eachField calls read for each field of the next value, and read consumes the field. What is not an object is skipped.
func (d *description) eachField(read func(name string) error) error {
	first, err := d.decoder.Token()
	if err != nil {
		return err
	}
	if first != json.Delim('{') {
		return d.skipRest(first)
	}
	for {
		token, err := d.decoder.Token()
		name, isName := token.(string)
		if !isName {
			return err // nil at the closing brace
		}
		if err := read(name); err != nil {
			return err
		}
	}
}

// skipValue goes token by token, since Decode would hold the whole value in memory.
func (d *description) skipValue() error {
	first, err := d.decoder.Token()
	if err != nil {
		return err
	}
	return d.skipRest(first)
}

// skipRest skips what is left of the value that began with the token.
func (d *description) skipRest(first json.Token) error {
	for depth := nesting(first); depth > 0; {
		token, err := d.decoder.Token()
		if err != nil {
			return err
		}
		depth += nesting(token)
		if depth > deepest {
			return errTooLarge
		}
	}
	return nil
}

func nesting(token json.Token) int {
	switch token {
	case json.Delim('{'), json.Delim('['):
		return 1
	case json.Delim('}'), json.Delim(']'):
		return -1
	default:
		return 0
	}
}
