package rillgate

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"rillgate/internal/plainjson"
)

// Config reads the node's config table into what target points to, as encoding/json does. What the
// table leaves out keeps its value. An unknown or mistyped setting is an error at that setting.
func (s *Setup) Config(target any) error {
	s.configWasRead = true
	typ, table := reflect.TypeOf(target), []byte(s.given.Config)
	if typ == nil || typ.Kind() != reflect.Pointer {
		return fmt.Errorf("Setup.Config needs a pointer, not %v", typ)
	}
	if err := checkSetting(table, typ, nil); err != nil {
		return err
	}
	return plainjson.Unmarshal(table, target)
}

// AtSetting blames a setting for an error of open, so that the host can point at its line of the
// job file. The path leads from the config table to the setting.
func AtSetting(err error, path ...string) error {
	if err == nil {
		return nil
	}
	return &settingError{err, slices.Clone(path)}
}

type settingError struct {
	error
	path []string
}

func (e *settingError) Unwrap() error { return e.error }

// checkSetting finds the path to a mistake, which encoding/json does not tell.
func checkSetting(setting []byte, typ reflect.Type, path []string) error {
	for typ.Kind() == reflect.Pointer {
		typ = typ.Elem()
	}
	var table map[string]json.RawMessage
	var items []json.RawMessage
	switch kind := typ.Kind(); {
	case plainjson.ConvertsItself(typ):
	case (kind == reflect.Struct || kind == reflect.Map) && json.Unmarshal(setting, &table) == nil:
		for _, name := range slices.Sorted(maps.Keys(table)) {
			inner, err := typeOfSetting(typ, name)
			if err != nil {
				return AtSetting(err, append(path, name)...)
			}
			if err := checkSetting(table[name], inner, append(path, name)); err != nil {
				return err
			}
		}
		return nil
	case (kind == reflect.Slice || kind == reflect.Array) && json.Unmarshal(setting, &items) == nil:
		for i, item := range items {
			if err := checkSetting(item, typ.Elem(), append(path, strconv.Itoa(i))); err != nil {
				return err
			}
		}
		return nil
	}
	err := plainjson.Unmarshal(setting, reflect.New(typ).Interface())
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("expected %v, found %s", mismatch.Type, mismatch.Value)
	}
	return AtSetting(err, path...)
}

func typeOfSetting(table reflect.Type, name string) (reflect.Type, error) {
	if table.Kind() == reflect.Map {
		return table.Elem(), nil
	}
	var choices []string
	for _, member := range plainjson.Members(table) {
		if !strings.EqualFold(member.Name, name) {
			choices = append(choices, member.Name)
		} else if member.Quoted {
			return reflect.TypeFor[string](), nil
		} else {
			return member.Type, nil
		}
	}
	if choices == nil {
		return nil, fmt.Errorf("unknown setting `%s`; none is expected here", name)
	}
	return nil, fmt.Errorf("unknown setting `%s`; the choices are `%s`", name, strings.Join(choices, "`, `"))
}
