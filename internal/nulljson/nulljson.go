// Package nulljson writes structs as JSON with null for the figures that are
// unknown: a float64 that is not finite, or an int below zero.
package nulljson

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
)

// Marshal encodes a struct whose fields are all exported.
func Marshal[T any](v T) ([]byte, error) { return MarshalFor(v, nil) }

// MarshalFor leaves out each field whose tag "only" does not list the variant.
func MarshalFor[T any](v T, variant fmt.Stringer) ([]byte, error) {
	return json.Marshal(shadow(&v, func(field reflect.StructField, value reflect.Value) bool {
		if only, some := field.Tag.Lookup("only"); some && !slices.Contains(strings.Split(only, ","), variant.String()) {
			return false
		}
		return !strings.HasSuffix(field.Tag.Get("json"), ",omitempty") || !value.IsZero()
	}))
}

// Unmarshal decodes into a struct, and reads null as NaN or −1.
func Unmarshal[T any](data []byte, v *T) error { return json.Unmarshal(data, shadow(v, nil)) }

// shadow returns a struct with the same tags as *v, whose fields point to v's. Unless keeps is nil, it hides the others.
func shadow[T any](v *T, keeps func(reflect.StructField, reflect.Value) bool) any {
	source := reflect.ValueOf(v).Elem()
	fields := make([]reflect.StructField, source.NumField())
	pointers := make([]reflect.Value, len(fields))
	for i := range fields {
		pointers[i] = source.Field(i).Addr()
		switch p := pointers[i].Interface().(type) {
		case *float64:
			pointers[i] = reflect.ValueOf(figure{p})
		case *int:
			pointers[i] = reflect.ValueOf(count{p})
		}
		field := source.Type().Field(i)
		if keeps != nil && !keeps(field, source.Field(i)) {
			field.Tag = `json:"-"`
		}
		fields[i] = reflect.StructField{Name: field.Name, Tag: field.Tag, Type: pointers[i].Type()}
	}
	made := reflect.New(reflect.StructOf(fields))
	for i, pointer := range pointers {
		made.Elem().Field(i).Set(pointer)
	}
	return made.Interface()
}

type figure struct{ value *float64 }

func (f figure) MarshalJSON() ([]byte, error) {
	if math.IsNaN(*f.value) || math.IsInf(*f.value, 0) {
		return []byte("null"), nil
	}
	return json.Marshal(*f.value)
}

func (f figure) UnmarshalJSON(data []byte) error {
	*f.value = math.NaN()
	return json.Unmarshal(data, f.value)
}

type count struct{ value *int }

func (c count) MarshalJSON() ([]byte, error) {
	if *c.value < 0 {
		return []byte("null"), nil
	}
	return json.Marshal(*c.value)
}

func (c count) UnmarshalJSON(data []byte) error {
	*c.value = -1
	return json.Unmarshal(data, c.value)
}
