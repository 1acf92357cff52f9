package meshopt

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"
)

// sample is seeded data that the meshoptimizer library encoded and then decoded.
type sample struct {
	View
	Data, Want []byte
}

func samples(t testing.TB) (all []sample) {
	data, err := os.ReadFile("testdata/streams.json")
	if err != nil || json.Unmarshal(data, &all) != nil {
		t.Fatal("cannot read the samples", err)
	}
	return all
}

func TestAgainstTheReferenceDecoder(t *testing.T) {
	for _, s := range samples(t) {
		if got, err := s.Decode(s.Data); err != nil || !bytes.Equal(got, s.Want) {
			t.Errorf("%+v: %v\n%x\n%x", s.View, err, got, s.Want)
		}
		for n := range s.Data {
			if _, err := s.Decode(s.Data[:n]); err == nil {
				t.Fatalf("%+v: %d of %d bytes were accepted", s.View, n, len(s.Data))
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, s := range samples(f) {
		f.Add(s.Count, s.ByteStride, s.Mode, s.Filter, s.Data)
	}
	f.Fuzz(func(t *testing.T, count, stride int, mode, filter string, data []byte) {
		if out, err := (View{count, stride, mode, filter}).Decode(data); err == nil && len(out) != count*stride {
			t.Fatal(len(out))
		}
	})
}
