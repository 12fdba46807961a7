package plainjson

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// ScalarKind is the kind that a type is laid out as, if it is one of the common scalars: Bool,
// String, Int32, Int64, Uint64 or Float64. Otherwise it is Invalid.
func ScalarKind(typ reflect.Type) reflect.Kind {
	if ConvertsItself(typ) {
		return reflect.Invalid
	}
	switch kind := typ.Kind(); kind {
	case reflect.Bool, reflect.String, reflect.Int32, reflect.Int64, reflect.Uint64, reflect.Float64:
		return kind
	case reflect.Int:
		if typ.Bits() == 64 {
			return reflect.Int64
		}
	}
	return reflect.Invalid
}

func appendScalar(out []byte, kind reflect.Kind, value unsafe.Pointer) ([]byte, error) {
	switch kind {
	case reflect.Bool:
		return strconv.AppendBool(out, *(*bool)(value)), nil
	case reflect.String:
		return AppendString(out, *(*string)(value)), nil
	case reflect.Int32:
		return strconv.AppendInt(out, int64(*(*int32)(value)), 10), nil
	case reflect.Int64:
		return strconv.AppendInt(out, *(*int64)(value), 10), nil
	case reflect.Uint64:
		return strconv.AppendUint(out, *(*uint64)(value), 10), nil
	default:
		return appendFloat(out, *(*float64)(value))
	}
}

func appendFloat(out []byte, value float64) ([]byte, error) {
	size := math.Abs(value)
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return nil, fmt.Errorf("JSON has no number %v", value)
	case size == 0 || size >= 1e-6 && size < 1e21:
		return strconv.AppendFloat(out, value, 'f', -1, 64), nil
	default:
		return appendAny(out, value)
	}
}

// AppendString appends a JSON string with the fewest escapes. Map entries are found by these
// bytes, so they must be the same in every SDK.
func AppendString(out []byte, text string) []byte {
	if !utf8.ValidString(text) {
		text = string([]rune(text))
	}
	out = append(out, '"')
	start := 0
	for i := range len(text) {
		if c := text[i]; needsEscape(c) {
			out, start = append(out, text[start:i]...), i+1
			if short := strings.IndexByte("\"\\\b\f\n\r\t", c); short >= 0 {
				out = append(out, '\\', `"\bfnrt`[short])
			} else {
				out = fmt.Appendf(out, `\u%04x`, c)
			}
		}
	}
	return append(append(out, text[start:]...), '"')
}

func needsEscape(c byte) bool { return c < ' ' || c == '"' || c == '\\' }

// readScalar reads from the start of text, and returns the rest. It may give up on valid JSON.
func readScalar(text string, kind reflect.Kind, value unsafe.Pointer) (rest string, ok bool) {
	if kind == reflect.String {
		return readString(text, (*string)(value))
	}
	end := 0
	for end < len(text) && text[end] != ',' && text[end] != '}' {
		end++
	}
	word := text[:end]
	switch kind {
	case reflect.Bool:
		*(*bool)(value), ok = word == "true", word == "true" || word == "false"
	case reflect.Float64:
		whole, fraction, hasFraction := strings.Cut(word, ".")
		_, ok = readInteger(whole)
		if ok = ok && (!hasFraction || fraction != "" && strings.Trim(fraction, "0123456789") == ""); ok {
			// So few digits before the point cannot overflow.
			*(*float64)(value), _ = strconv.ParseFloat(word, 64)
		}
	default:
		number, valid := readInteger(word)
		ok = valid && SetInteger(kind, value, number)
	}
	return text[end:], ok
}

// SetInteger stores a number in a scalar of an integer kind, and reports whether it fits.
func SetInteger(kind reflect.Kind, value unsafe.Pointer, number int64) bool {
	switch {
	case kind == reflect.Int64, kind == reflect.Uint64 && number >= 0:
		*(*int64)(value) = number
	case kind == reflect.Int32 && int64(int32(number)) == number:
		*(*int32)(value) = int32(number)
	default:
		return false
	}
	return true
}

func readInteger(word string) (number int64, ok bool) {
	const safeDigits = 18
	digits, negative := strings.CutPrefix(word, "-")
	if digits == "" || len(digits) > safeDigits || digits[0] == '0' && len(word) > 1 {
		return 0, false
	}
	for i := range len(digits) {
		digit := digits[i] - '0'
		if digit > 9 {
			return 0, false
		}
		number = number*10 + int64(digit)
	}
	if negative {
		return -number, true
	}
	return number, true
}

func readString(text string, value *string) (rest string, ok bool) {
	end := 1
	for end < len(text) && !needsEscape(text[end]) {
		end++
	}
	if end >= len(text) || text[0] != '"' || text[end] != '"' || !utf8.ValidString(text[1:end]) {
		return "", false
	}
	*value = strings.Clone(text[1:end])
	return text[end+1:], true
}
