package secret

import "reflect"

// Fields replaces secrets in every exported string of the data that pointer leads to.
// It spares the secrets that could be a word of the protocol, and so never changes what the data means.
func (l List) Fields(pointer any) {
	distinct := List{}
	for value, mask := range l {
		if mask == Setting || mask == PathKey || looksRandom(value) {
			distinct[value] = mask
		}
	}
	if len(distinct) > 0 {
		walker{distinct.Redactor(), map[string]string{}}.walk(reflect.ValueOf(pointer))
	}
}

type walker struct {
	redactor Redactor
	// redacted remembers each text, since a capture repeats most of its headers and bodies many times.
	redacted map[string]string
}

func (w walker) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		// Constants and other shared data hold no secret, and so are never written to.
		if redacted := w.redact(v.String()); redacted != v.String() && v.CanSet() {
			v.SetString(redacted)
		}
	case reflect.Pointer:
		w.walk(v.Elem())
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			w.walk(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() { //nolint:modernize // Fields allocates for each field, and this runs on every scan
			if field := v.Field(i); field.CanInterface() {
				w.walk(field)
			}
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			copied := reflect.New(value.Type()).Elem()
			copied.Set(value)
			w.walk(copied)
			v.SetMapIndex(key, copied)
		}
	default:
	}
}

func (w walker) redact(text string) string {
	if len(text) < shortSecret {
		return text
	}
	redacted, known := w.redacted[text]
	if !known {
		redacted = w.redactor.Long(text)
		w.redacted[text] = redacted
	}
	return redacted
}
