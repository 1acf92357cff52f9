package child

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/backend"
)

// Command says how to start a child.
type Command struct {
	Path    string
	Args    []string
	Env     []string      // added to this process's
	Timeout time.Duration // for each call
	Log     io.Writer     // gets what the child prints, unless it crashes
}

// Client is a backend.Backend in a child process. After any error the process
// is gone, and every call returns that error.
type Client struct {
	Command
	ctx     context.Context
	process *exec.Cmd
	stdin   io.Closer
	in      reader
	out     *bufio.Writer
	printed printed
	rays    int
	hits    []scenes.Hit
	err     error
	exit    error // how the process ended, if that was its own doing
}

// printed keeps the start of what a child has printed during a call.
type printed struct {
	sync.Mutex
	text []byte
}

func (p *printed) Write(b []byte) (int, error) {
	p.Lock()
	defer p.Unlock()
	p.text = append(p.text, b[:min(len(b), 16<<20-len(p.text))]...)
	return len(b), nil
}

func (p *printed) take() (text string) {
	p.Lock()
	defer p.Unlock()
	text, p.text = string(p.text), nil
	return text
}

func (command Command) start(ctx context.Context) (*Client, error) {
	c := &Client{Command: command, ctx: ctx, process: exec.CommandContext(ctx, command.Path, command.Args...)}
	c.process.Env, c.process.Stderr = append(c.process.Environ(), command.Env...), &c.printed
	c.process.SysProcAttr, c.process.WaitDelay = attributes(), time.Second
	stdin, inErr := c.process.StdinPipe()
	stdout, outErr := c.process.StdoutPipe()
	c.stdin, c.in.Reader, c.out = stdin, bufio.NewReader(stdout), bufio.NewWriter(stdin)
	return c, cmp.Or(inErr, outErr, c.process.Start())
}

// Open starts a child and opens a back end in it. Cancelling ctx kills it.
func (command Command) Open(ctx context.Context, target Target) (*Client, error) {
	c, err := command.start(ctx)
	if err == nil {
		_, err = c.call(request{Op: "open", Target: &target}, nil)
	}
	return c, err
}

// Devices asks a child for the Vulkan devices.
func (command Command) Devices(ctx context.Context) ([]backend.Device, error) {
	c, err := command.start(ctx)
	if err != nil {
		return nil, err
	}
	r, err := c.call(request{Op: "devices"}, nil)
	c.stop()
	return r.Devices, err
}

// ErrDied is wrapped by the error for a child that crashed or hung.
var ErrDied = errors.New("the back end's process")

func (c *Client) call(q request, payload func(*bufio.Writer)) (reply, error) {
	if c.err != nil {
		return reply{}, c.err
	}
	// The exchange has its own goroutine, since a process that is stuck in a
	// driver may not die when it is killed.
	var r reply
	done, deadline := make(chan error, 1), time.NewTimer(c.Timeout)
	defer deadline.Stop()
	go func() { done <- c.exchange(q, payload, &r) }()
	select {
	case <-c.ctx.Done():
	case <-deadline.C:
		c.err = fmt.Errorf("%w hung in %s and was stopped after %v (--timeout allows more)", ErrDied, q.Op, c.Timeout)
	case err := <-done:
		switch {
		case err != nil:
			c.err = c.postMortem(q.Op, err)
		case r.TooBig:
			c.err = fmt.Errorf("%w%s", backend.ErrTooBig, strings.TrimPrefix(r.Error, backend.ErrTooBig.Error()))
		case r.Error != "":
			c.err = errors.New(r.Error)
		default:
			_, _ = io.WriteString(c.Log, c.printed.take()) // only a courtesy
			return r, nil
		}
	}
	c.err = cmp.Or(c.ctx.Err(), c.err)
	c.stop()
	return reply{}, c.err
}

func (c *Client) exchange(q request, payload func(*bufio.Writer), r *reply) error {
	q.Version = Version
	err := json.NewEncoder(c.out).Encode(q)
	if payload != nil {
		payload(c.out)
	}
	if err := cmp.Or(err, c.out.Flush()); err != nil {
		return err
	}
	line, err := c.in.ReadBytes('\n')
	if err := cmp.Or(err, json.Unmarshal(line, r)); err != nil || q.Op != "hits" || r.Error != "" {
		return err
	}
	if c.hits = get(&c.in, c.rays, c.hits); c.in.err == nil && len(c.hits) != c.rays {
		return fmt.Errorf("%d hits for %d rays", len(c.hits), c.rays)
	}
	return c.in.err
}

// postMortem says in one line why an exchange broke off.
func (c *Client) postMortem(op string, cause error) error {
	c.stop()
	first, _, _ := strings.Cut(strings.TrimSpace(c.printed.take()), "\n")
	return fmt.Errorf("%w crashed in %s: %w %.200s", ErrDied, op, cmp.Or(c.exit, cause), first)
}

// stop ends the process, by force if closing its input does not.
func (c *Client) stop() {
	if c.process == nil {
		return
	}
	process, exited := c.process, make(chan error, 1)
	c.process = nil
	_ = c.stdin.Close() // the child may have closed it first
	go func() { exited <- process.Wait() }()
	select {
	case c.exit = <-exited:
	case <-time.After(2 * time.Second):
		_ = process.Process.Kill() // it may just have exited
	}
}

// Load sends the scene.
func (c *Client) Load(tlas *scenes.TLAS) error {
	_, err := c.call(request{Op: "load"}, func(w *bufio.Writer) { putScene(w, tlas) })
	return err
}

// Build builds it.
func (c *Client) Build(options backend.BuildOptions) (backend.BuildStats, error) {
	r, err := c.call(request{Op: "build", Build: &options}, nil)
	return r.Build, err
}

// Upload sends rays.
func (c *Client) Upload(rays *scenes.RaySet) (backend.Setup, error) {
	c.rays = len(rays.Rays)
	r, err := c.call(request{Op: "upload"}, func(w *bufio.Writer) { putRays(w, rays) })
	return r.Setup, err
}

// Trace runs a pass, which the child times.
func (c *Client) Trace(pass backend.Pass) (backend.Sample, error) {
	r, err := c.call(request{Op: "trace", Pass: &pass}, nil)
	return r.Sample, err
}

// Hits fetches the last pass's hits.
func (c *Client) Hits() ([]scenes.Hit, error) {
	if _, err := c.call(request{Op: "hits"}, nil); err != nil {
		return nil, err
	}
	return c.hits, nil
}

// Close ends the child. It returns no error that an earlier call has returned.
func (c *Client) Close() error {
	if c.err != nil {
		return nil
	}
	_, err := c.call(request{Op: "close"}, nil)
	c.stop()
	c.err = errors.New("the back end is closed")
	return err
}
