package rillgate

import (
	"strings"

	"rillgate/internal/bindings/rillgate_operator_types"
)

type blobs = rillgate_operator_types.Blobs

// A buffer of this size is handed to the host before the call ends.
const fullBytes = 1 << 20

func blobAt(all *blobs, i int) []byte {
	start, end := uint32(0), all.Ends[i]
	if i > 0 {
		start = all.Ends[i-1]
	}
	return all.Data[start:end:end]
}

// writer collects blobs in memory that it reuses.
type writer struct{ blobs }

func (w *writer) push(blob []byte) { w.finish(append(w.Data, blob...)) }

// finish takes w.Data with one more blob appended.
func (w *writer) finish(data []byte) {
	w.Data, w.Ends = data, append(w.Ends, uint32(len(data)))
}

func (w *writer) isFull() bool { return len(w.Data) >= fullBytes }

func (w *writer) reset() { w.Data, w.Ends = w.Data[:0], w.Ends[:0] }

func indexes(count int) []uint32 {
	all := make([]uint32, count)
	for i := range all {
		all[i] = uint32(i)
	}
	return all
}

// validText mends a string for the host, which traps on one that is not UTF-8.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
