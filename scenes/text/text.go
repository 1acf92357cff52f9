// Package text reads text files as editors save them: with or without a byte
// order mark, in UTF-8 or UTF-16, with any line ending.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns the text of r as UTF-8 with no byte order mark.
func Decode(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// MaxLine is the longest line, in bytes.
const MaxLine = 64 << 20

// Lines returns a scanner of lines that end in LF, CRLF or CR.
func Lines(r io.Reader) *bufio.Scanner {
	s := bufio.NewScanner(r)
	s.Buffer(make([]byte, 1<<16), MaxLine)
	s.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		for i, c := range data {
			switch {
			case c > '\r':
			case c == '\r' && i+1 == len(data) && !atEOF:
				return 0, nil, nil
			case bytes.HasPrefix(data[i:], []byte("\r\n")):
				return i + 2, data[:i], nil
			case c == '\r' || c == '\n':
				return i + 1, data[:i], nil
			}
		}
		if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	return s
}

// Word splits off the first word of a line. It is empty if there is none.
func Word(line []byte) (word, rest []byte) {
	start := 0
	for start < len(line) && line[start] <= ' ' {
		start++
	}
	end := start
	for end < len(line) && line[end] > ' ' {
		end++
	}
	return line[start:end], line[end:]
}

// Float parses a coordinate. One too large for a float32 becomes infinite.
func Float(word []byte) (float32, error) {
	x, err := strconv.ParseFloat(string(word), 32)
	switch {
	case err == nil || errors.Is(err, strconv.ErrRange):
		return float32(x), nil
	case len(word) == 0:
		return 0, errors.New("a number is missing")
	case bytes.ContainsRune(word, ','):
		return 0, fmt.Errorf("%.40q is not a number: use a decimal point, and spaces between numbers", word)
	}
	return 0, fmt.Errorf("%.40q is not a number", word)
}
