// Package nulljson writes structs as JSON with null for the figures that are
// unknown: a float64 that is not finite, or an int below zero.
package nulljson

import (
	"encoding/json"
	"math"
	"reflect"
)

// Marshal encodes a struct whose fields are all exported.
func Marshal[T any](v T) ([]byte, error) { return json.Marshal(shadow(&v)) }

// Unmarshal decodes into a struct, and reads null as NaN or −1.
func Unmarshal[T any](data []byte, v *T) error { return json.Unmarshal(data, shadow(v)) }

// shadow returns a struct with the same tags as *v, whose fields point to v's.
func shadow[T any](v *T) any {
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
