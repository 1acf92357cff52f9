// Package parallel spreads ranges of items over threads.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Threads resolves a thread count: n if it is positive, else all that the
// process may use.
func Threads(n int) int {
	if n > 0 {
		return n
	}
	return runtime.GOMAXPROCS(0)
}

// Body handles items [lo, hi). Calls with the same worker number never overlap.
type Body func(worker, lo, hi int)

// Pool is a set of workers that outlive one job, so that a timed job does not
// pay for starting them. Each starts on its own contiguous share of the items
// and then steals from the others, which evens out slow and fast cores.
type Pool struct {
	shares []share
	wake   []chan struct{}
	done   sync.WaitGroup
	grain  int
	body   Body
}

// share has a cache line pair to itself: only thieves touch another's counter.
type share struct {
	next atomic.Int64
	end  int64
	_    [112]byte
}

// NewPool starts a pool of Threads(threads) workers, the caller of For being one.
func NewPool(threads int) *Pool {
	p := &Pool{shares: make([]share, Threads(threads))}
	for worker := 1; worker < len(p.shares); worker++ {
		wake := make(chan struct{}, 1)
		p.wake = append(p.wake, wake)
		go func() {
			for range wake {
				p.work(worker)
				p.done.Done()
			}
		}()
	}
	return p
}

// Workers returns the number of workers.
func (p *Pool) Workers() int { return len(p.shares) }

// For calls body on every piece of [0, n) and waits. Pieces start at multiples
// of grain. One pool runs one job at a time.
func (p *Pool) For(n, grain int, body Body) {
	pieces, workers := (n+grain-1)/grain, len(p.shares)
	for i := range p.shares {
		p.shares[i].next.Store(int64(pieces * i / workers * grain))
		p.shares[i].end = int64(min(n, pieces*(i+1)/workers*grain))
	}
	p.grain, p.body = grain, body
	for _, wake := range p.wake[:max(0, min(pieces, workers)-1)] {
		p.done.Add(1)
		wake <- struct{}{}
	}
	p.work(0)
	p.done.Wait()
	p.body = nil
}

func (p *Pool) work(worker int) {
	grain := int64(p.grain)
	for i := range p.shares {
		s := &p.shares[(worker+i)%len(p.shares)]
		for s.next.Load() < s.end {
			if lo := s.next.Add(grain) - grain; lo < s.end {
				p.body(worker, int(lo), int(min(lo+grain, s.end)))
			}
		}
	}
}

// Close stops the workers.
func (p *Pool) Close() {
	for _, wake := range p.wake {
		close(wake)
	}
	p.wake = nil
}

// Each calls body for every item of [0, n) on all threads and waits.
func Each(n, grain int, body func(i int)) {
	For(n, grain, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			body(i)
		}
	})
}

// For runs one job on a pool of all threads.
func For(n, grain int, body Body) {
	p := NewPool(0)
	defer p.Close()
	p.For(n, grain, body)
}
