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
		distinct.Redactor().walk(reflect.ValueOf(pointer))
	}
}

func (r Redactor) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		// Constants and other shared data hold no secret, and so are never written to.
		if redacted := r.Long(v.String()); redacted != v.String() && v.CanSet() {
			v.SetString(redacted)
		}
	case reflect.Pointer:
		r.walk(v.Elem())
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			r.walk(v.Index(i))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				r.walk(value)
			}
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			copied := reflect.New(value.Type()).Elem()
			copied.Set(value)
			r.walk(copied)
			v.SetMapIndex(key, copied)
		}
	default:
	}
}
