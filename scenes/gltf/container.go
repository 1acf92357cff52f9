package gltf

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"example.com/rtbench/scenes/text"
)

// understood are the extensions that a file may require, besides those that
// only concern materials, textures and lights.
var understood = []string{"KHR_mesh_quantization", "EXT_mesh_gpu_instancing", "EXT_meshopt_compression"}

var cosmetic = regexp.MustCompile(`_(materials?|textures?|lights|techniques)_`)

// parse reads the JSON of a .gltf or .glb file, and the latter's binary chunk.
func (f *file) parse(data []byte) (err error) {
	if bytes.HasPrefix(data, []byte("glTF")) {
		if data, f.binary, err = chunks(data); err != nil {
			return err
		}
	}
	if data, err = io.ReadAll(text.Decode(bytes.NewReader(data))); err != nil {
		return err
	}
	if err := json.Unmarshal(bytes.TrimRight(data, "\x00"), &f.document); err != nil {
		if syntax := (*json.SyntaxError)(nil); errors.As(err, &syntax) {
			return fmt.Errorf("bad JSON on line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
		}
		return err
	}
	if !strings.HasPrefix(f.Asset.Version, "2.") {
		return fmt.Errorf("asset.version is %q, but only glTF 2 can be read", f.Asset.Version)
	}
	for _, name := range f.ExtensionsRequired {
		if !slices.Contains(understood, name) && !cosmetic.MatchString(name) {
			return fmt.Errorf("the file requires the extension %q, which rtbench cannot read", name)
		}
	}
	return nil
}

// chunks returns a GLB's JSON and binary chunks.
func chunks(data []byte) (jsonChunk, binaryChunk []byte, err error) {
	word := func(at int) int { return int(binary.LittleEndian.Uint32(data[at:])) }
	switch {
	case len(data) < 12 || word(8) > len(data):
		return nil, nil, fmt.Errorf("the file is cut short at byte %d", len(data))
	case word(4) != 2:
		return nil, nil, fmt.Errorf("GLB version %d: only version 2 can be read", word(4))
	}
	for at := 12; at+8 <= word(8); at += 8 + word(at) {
		if word(at) > word(8)-at-8 {
			return nil, nil, fmt.Errorf("the chunk at byte %d runs past the end of the file", at)
		}
		switch body := data[at+8:][:word(at)]; string(data[at+4 : at+8]) {
		case "JSON":
			jsonChunk = body
		case "BIN\x00":
			binaryChunk = body
		}
	}
	return jsonChunk, binaryChunk, nil
}

// buffer returns a buffer's bytes, and reads them if this is their first use.
func (f *file) buffer(i int) ([]byte, error) {
	b, err := item(f.Buffers, "buffer", i)
	if err != nil || f.buffers[i] != nil {
		return f.buffers[i], err
	}
	data, err := f.fetch(b.URI)
	switch {
	case err != nil:
		return nil, fmt.Errorf("buffer %d: %w", i, err)
	case b.ByteLength < 0 || len(data) < b.ByteLength:
		return nil, fmt.Errorf("buffer %d (%.60q) is cut short: it has %d of %d bytes", i, b.URI, len(data), b.ByteLength)
	}
	f.buffers[i] = data[:b.ByteLength]
	return f.buffers[i], f.earn(b.ByteLength)
}

// remote matches a URI with a scheme or a host. Windows takes \\host for one too.
var remote = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]*:|[/\\])`)

func (f *file) fetch(uri string) ([]byte, error) {
	if uri == "" {
		return f.binary, nil
	}
	if _, encoded, ok := strings.Cut(uri, ";base64,"); ok && strings.HasPrefix(uri, "data:") {
		return base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	}
	path, err := url.PathUnescape(uri)
	if err != nil {
		path = uri // exporters often leave a file name's % as it is
	}
	if remote.MatchString(path) {
		return nil, fmt.Errorf("%.60q is not a relative path, and nothing is fetched from elsewhere", uri)
	}
	return f.readFile(strings.ReplaceAll(path, `\`, "/"))
}

// view returns a buffer view's bytes and stride.
func (f *file) view(i int) ([]byte, int, error) {
	v, err := item(f.BufferViews, "buffer view", i)
	if err != nil {
		return nil, 0, err
	}
	if v.ByteStride < 0 || v.ByteStride > 252 {
		return nil, 0, fmt.Errorf("buffer view %d has a stride of %d", i, v.ByteStride)
	}
	data := v.inflated
	switch packed := v.Extensions.Meshopt; {
	case packed == nil:
		data, err = f.bytes(v.span)
	case data == nil:
		if data, err = f.bytes(packed.span); err == nil {
			data, err = packed.Decode(data)
		}
		v.inflated, err = data, cmp.Or(err, f.spend(len(data)))
	}
	if err != nil {
		return nil, 0, fmt.Errorf("buffer view %d: %w", i, err)
	}
	return data, v.ByteStride, nil
}

func (f *file) bytes(s span) ([]byte, error) {
	data, err := f.buffer(s.Buffer)
	if err != nil {
		return nil, err
	}
	if min(s.ByteOffset, s.ByteLength) < 0 || s.ByteLength > len(data)-s.ByteOffset {
		return nil, fmt.Errorf("it does not fit its buffer of %d bytes", len(data))
	}
	return data[s.ByteOffset:][:s.ByteLength], nil
}
