package plainjson

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"
)

type flat struct {
	Flag  bool    `json:"flag"`
	Text  string  `json:"text"`
	Small int32   `json:"small"`
	Count uint64  `json:"count"`
	Ratio float64 `json:"ratio"`
	Plain int
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomFlat(random *rand.Rand) flat {
	value := flat{
		Flag:  pick(random, true, false),
		Small: int32(random.Uint32()) >> random.IntN(32),
		Count: random.Uint64() >> random.IntN(64),
		Ratio: pick(random, 0, 2, 0.1, 1e-7, -1e21, random.NormFloat64()),
		Plain: pick(random, math.MinInt64, int(random.Uint64())>>random.IntN(64)),
	}
	for range random.IntN(4) {
		value.Text += pick(random, "a", "é", "😀", "<", ",", "}", `"`, `\`, "\n", "\b", "\x01", "\x7f")
	}
	return value
}

func TestFlatValuesAreWrittenAsEncodingJSONDoes(t *testing.T) {
	random, codec := rand.New(rand.NewPCG(1, 1)), For(reflect.TypeFor[flat]())
	if !codec.IsFlat() {
		t.Fatal("the type is not taken for flat")
	}
	for range 5000 {
		value := randomFlat(random)
		want, _ := appendAny([]byte("before"), value)
		if got, err := codec.Append([]byte("before"), unsafe.Pointer(&value)); !bytes.Equal(got, want) {
			t.Fatalf("got %s (%v), want %s", got, err, want)
		}
	}
}

func TestWholeAndDamagedJSONIsReadAsEncodingJSONDoes(t *testing.T) {
	random, codec := rand.New(rand.NewPCG(2, 2)), For(reflect.TypeFor[flat]())
	for range 30_000 {
		data, _ := appendAny(nil, randomFlat(random))
		if at := random.IntN(len(data)); random.IntN(4) > 0 {
			damage := pick(random, "", "0", "9", "-", "+", ".", "e", " ", ",", "}", `"`, `\`, "\xff")
			data = slices.Replace(data, at, at+random.IntN(2), []byte(damage)...)
		}
		var got, want flat
		err, wantErr := codec.Read(data, unsafe.Pointer(&got)), json.Unmarshal(data, &want)
		if (err == nil) != (wantErr == nil) || err == nil && got != want {
			t.Fatalf("%s: got %+v (%v), want %+v (%v)", data, got, err, want, wantErr)
		}
	}
}

func TestTypesWithRulesOfTheirOwnAreNotFlat(t *testing.T) {
	for _, value := range []any{
		time.Time{},
		json.Number(""),
		struct{ flat }{},
		struct{ hidden int }{},
		struct{ Items []int }{},
		struct {
			N int `json:"n,omitempty"`
		}{},
		struct {
			N int `json:"n,string"`
		}{},
	} {
		if For(reflect.TypeOf(value)).IsFlat() {
			t.Errorf("%T is taken for flat", value)
		}
	}
}

func TestMembersAreThoseOfEncodingJSON(t *testing.T) {
	type Left struct{ Tie, Hidden, Deep int }
	type Right struct{ Tie int }
	type outer struct {
		Left
		Right
		Hidden  string
		Renamed int `json:"name"`
		Skipped int `json:"-"`
	}
	var object map[string]any
	data, _ := json.Marshal(outer{})
	if err := json.Unmarshal(data, &object); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, member := range Members(reflect.TypeFor[outer]()) {
		got = append(got, member.Name)
	}
	slices.Sort(got)
	if want := slices.Sorted(maps.Keys(object)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestStringsHaveTheFewestEscapes(t *testing.T) {
	if got, want := string(AppendString(nil, "<\u2028\x1f\xff")), "\"<\u2028\\u001f\ufffd\""; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUntypedIntegersKeepAllTheirBits(t *testing.T) {
	var value any
	if err := Unmarshal([]byte("9007199254740993"), &value); err != nil || value != json.Number("9007199254740993") {
		t.Errorf("got %v (%v)", value, err)
	}
}

func TestUnexportedFieldsAreFoundAtAnyDepth(t *testing.T) {
	type inner struct{ lost int }
	type lost int
	for _, value := range []any{
		inner{},
		&inner{},
		[]inner{},
		[1]inner{},
		map[string][]*inner{},
		struct{ Inner inner }{},
		struct{ inner }{},
		struct{ lost }{},
	} {
		if err := CheckExported(reflect.TypeOf(value)); err == nil || !strings.Contains(err.Error(), "field lost") {
			t.Errorf("%T: got %v", value, err)
		}
	}
	type tree struct {
		flat
		Children []*tree
		Times    map[time.Time]time.Time
		Skipped  inner `json:"-"`
		_        int
	}
	if err := CheckExported(reflect.TypeFor[tree]()); err != nil {
		t.Error(err)
	}
}

func TestNilSlicesAndMapsAreStoredEmpty(t *testing.T) {
	type inner struct{ Items []int }
	type outer struct {
		inner
		Map     map[string][]int
		List    []inner
		Pointer *inner
		Any     any
		Raw     json.RawMessage
		Omitted []int  `json:",omitzero"`
		Skipped *outer `json:"-"`
	}
	full := &outer{Map: map[string][]int{"a": nil}, List: []inner{{}}, Pointer: &inner{}, Any: []int(nil)}
	full.Skipped = full
	for _, c := range []struct {
		address any
		want    string
	}{
		{new([]int), `[]`},
		{new(map[string]int), `{}`},
		{new([]byte), `""`},
		{new([1][]int), `[[]]`},
		{new(*[]int), `null`},
		{&outer{}, `{"Items":[],"Map":{},"List":[],"Pointer":null,"Any":null,"Raw":null}`},
		{full, `{"Items":[],"Map":{"a":[]},"List":[{"Items":[]}],"Pointer":{"Items":[]},"Any":[],"Raw":null}`},
	} {
		before, _ := json.Marshal(c.address)
		address := reflect.ValueOf(c.address)
		got, err := For(address.Type().Elem()).AppendStored([]byte("before"), address.UnsafePointer())
		if string(got) != "before"+c.want {
			t.Errorf("got %s (%v), want %s", got, err, c.want)
		}
		if after, _ := json.Marshal(c.address); !bytes.Equal(before, after) {
			t.Errorf("%s was changed to %s", before, after)
		}
	}
}
