package ply

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"

	"example.com/rtbench/scenes/text"
)

var errShort = errors.New("the file is cut short")

// numbers reads the body of a file. It keeps its first error, and gives zeros after it.
type numbers struct {
	order binary.ByteOrder
	data  *bufio.Reader

	lines *bufio.Scanner // for text
	line  int
	rest  []byte

	err error
}

// begin starts an element, which in text is a line.
func (n *numbers) begin() {
	for n.lines != nil && n.err == nil {
		if !n.lines.Scan() {
			n.err = cmp.Or(n.lines.Err(), errShort)
		}
		n.line, n.rest = n.line+1, n.lines.Bytes()
		if word, _ := text.Word(n.rest); len(word) > 0 {
			return
		}
	}
}

// end checks that an element's line is used up. If it is not, the header's
// counts do not match the body.
func (n *numbers) end() {
	if word, _ := text.Word(n.rest); len(word) > 0 && n.err == nil {
		n.err = errors.New("it has more numbers than the header describes")
	}
}

func (n *numbers) next(t scalar) float64 {
	if n.err != nil {
		return 0
	}
	if n.lines != nil {
		return n.parse(t)
	}
	b, err := n.data.Peek(t.size)
	if err != nil {
		n.err = errShort
		return 0
	}
	var bits uint64
	switch t.size {
	case 1:
		bits = uint64(b[0])
	case 2:
		bits = uint64(n.order.Uint16(b))
	case 4:
		bits = uint64(n.order.Uint32(b))
	default:
		bits = n.order.Uint64(b)
	}
	_, _ = n.data.Discard(t.size) // they were just peeked
	switch spare := 64 - 8*t.size; {
	case t.kind == 'u':
		return float64(bits)
	case t.kind == 'i':
		return float64(int64(bits) << spare >> spare)
	case t.size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func (n *numbers) parse(t scalar) float64 {
	var word []byte
	if word, n.rest = text.Word(n.rest); t.kind != 'f' {
		if i, err := strconv.Atoi(string(word)); err == nil {
			return float64(i)
		}
	}
	var x float32
	x, n.err = text.Float(word)
	return float64(x)
}

// whole reads a count or an index below limit.
func (n *numbers) whole(t scalar, what string, limit int) int {
	x := n.next(t)
	if n.err == nil && (x < 0 || x >= float64(limit) || x != math.Trunc(x)) {
		n.err = fmt.Errorf("%s %.0f is out of range (0 to %d)", what, x, limit-1)
	}
	if n.err != nil {
		return 0
	}
	return int(x)
}
