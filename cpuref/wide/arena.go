package wide

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"
)

const (
	// maxArenaWords keeps every word's index within 32 bits.
	maxArenaWords = 1 << 32
	chunkWords    = 16 << 10
	hugePage      = 2 << 20
)

// arena is address space reserved for the largest tree that a scene could
// give. Only the part in use takes memory, so it never has to grow or move.
type arena struct {
	mapping []byte
	words   []uint32

	mu   sync.Mutex
	used int
	err  error
}

func newArena(words int) (*arena, error) {
	words = min(words, maxArenaWords)
	mapping, err := reserve(words*4 + hugePage)
	if err != nil {
		return nil, fmt.Errorf("cannot reserve %d MB of address space for the BVH: %w", words>>18, err)
	}
	skip := -uintptr(unsafe.Pointer(&mapping[0])) & (hugePage - 1)
	return &arena{mapping: mapping, words: unsafe.Slice((*uint32)(unsafe.Pointer(&mapping[skip])), words)}, nil
}

func (a *arena) release() error {
	if a.mapping == nil {
		return nil
	}
	mapping := a.mapping
	a.mapping, a.words = nil, nil
	return unreserve(mapping)
}

// cursor is one thread's place in the arena.
type cursor struct {
	next, end int
	spare     []uint32 // written in place of the arena once that is full
}

// alloc returns a zeroed record. If the arena is full it sets a.err and hands
// out scratch memory, so that builders need no error path.
func (a *arena) alloc(c *cursor, words int) (Ref, []uint32) {
	if c.next+words > c.end && !a.refill(c) {
		return 0, c.spare[:words]
	}
	c.next += words
	return Ref((c.next - words) / 2), a.words[c.next-words : c.next]
}

func (a *arena) refill(c *cursor) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.err == nil && a.used+chunkWords > len(a.words) {
		a.err = errors.New("the scene is too big: its BVH passes the limit of 16 GiB")
	}
	if a.err == nil {
		a.err = commit(a.words[a.used : a.used+chunkWords])
	}
	if a.err != nil {
		if c.spare == nil {
			c.spare = make([]uint32, chunkWords)
		}
		return false
	}
	c.next, c.end = a.used, a.used+chunkWords
	a.used = c.end
	return true
}
