package child

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/backend"
)

// Server is the child's side.
type Server struct {
	Open    func(Target) (backend.Backend, error)
	Devices func() ([]backend.Device, error) // nil for a program that drives no GPU

	backend backend.Backend
}

// Serve answers requests on standard input until it ends. Whatever else the
// process prints, a driver included, goes to standard error.
func (s *Server) Serve() error {
	signal.Ignore(os.Interrupt) // the terminal sends it to the parent too, which decides
	stdout, err := takeStdout()
	if err != nil {
		return err
	}
	in, out := &reader{Reader: bufio.NewReader(os.Stdin)}, bufio.NewWriter(stdout)
	for {
		line, err := in.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		var q request
		if err := cmp.Or(err, json.Unmarshal(line, &q)); err != nil {
			return err
		}
		var r reply
		hits, err := s.answer(&q, in, &r)
		if err != nil {
			r = reply{Error: err.Error(), TooBig: errors.Is(err, backend.ErrTooBig)}
		}
		if err := cmp.Or(in.err, json.NewEncoder(out).Encode(r)); err != nil {
			return err
		}
		if q.Op == "hits" && r.Error == "" {
			put(out, hits)
		}
		if err := out.Flush(); err != nil {
			return err
		}
	}
}

func (s *Server) answer(q *request, in *reader, r *reply) (hits []scenes.Hit, err error) {
	switch {
	case q.Version != Version:
		err = fmt.Errorf("protocol version %d, but this program speaks %d: build both from one checkout", q.Version, Version)
	case q.Op == "devices" && s.Devices != nil:
		r.Devices, err = s.Devices()
	case q.Op == "open" && q.Target != nil:
		s.backend, err = s.Open(*q.Target)
	case s.backend == nil:
		err = errors.New("no back end is open")
	case q.Op == "load":
		if tlas := getScene(in); in.err == nil {
			err = s.backend.Load(tlas)
		}
	case q.Op == "build" && q.Build != nil:
		r.Build, err = s.backend.Build(*q.Build)
	case q.Op == "upload":
		if rays := getRays(in); in.err == nil {
			r.Setup, err = s.backend.Upload(rays)
		}
	case q.Op == "trace" && q.Pass != nil:
		r.Sample, err = s.backend.Trace(*q.Pass)
	case q.Op == "hits":
		return s.backend.Hits()
	case q.Op == "close":
		err, s.backend = s.backend.Close(), nil
	default:
		err = fmt.Errorf("bad request %q", q.Op)
	}
	return nil, err
}
