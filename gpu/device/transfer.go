package device

import (
	"slices"
	"unsafe"

	"example.com/rtbench/gpu/vk"
)

// staging is the host's window on the device, and the uploads waiting in it.
type staging struct {
	block
	mapped  []byte
	used    int
	pending []upload
}

type upload struct {
	to      vk.Buffer
	regions []vk.BufferCopy
}

func (d *Device) createStaging() (err error) {
	size := uint64(8 << 20)
	for _, t := range d.memory.MemoryTypes[:d.memory.MemoryTypeCount] {
		if t.PropertyFlags&hostMemory == hostMemory {
			size = min(size, d.memory.MemoryHeaps[t.HeapIndex].Size/4&^0xfff)
		}
	}
	b, err := d.newBlock(size, false)
	if err != nil {
		return err
	}
	d.staging.block = b
	var address unsafe.Pointer
	if err := vk.MapMemory(d.Handle, b.memory, 0, size, 0, &address); err != nil {
		return err
	}
	d.staging.mapped = unsafe.Slice((*byte)(address), size)
	return nil
}

// Upload copies data to the start of a span, at the latest with the next Run.
func (d *Device) Upload(to Span, data []byte) error {
	s := &d.staging
	for offset := to.Offset; len(data) > 0; {
		if s.used == len(s.mapped) {
			if err := d.Flush(); err != nil {
				return err
			}
		}
		if len(s.pending) == 0 || s.pending[len(s.pending)-1].to != to.Buffer {
			s.pending = append(s.pending, upload{to: to.Buffer})
		}
		n, last := copy(s.mapped[s.used:], data), &s.pending[len(s.pending)-1]
		last.regions = append(last.regions, vk.BufferCopy{SrcOffset: uint64(s.used), DstOffset: offset, Size: uint64(n)})
		s.used, offset, data = s.used+n, offset+uint64(n), data[n:]
	}
	return nil
}

// Flush finishes all uploads.
func (d *Device) Flush() error {
	_, err := d.Run(func(vk.CommandBuffer) {})
	return err
}

func (s *staging) record(commands vk.CommandBuffer) {
	for _, u := range s.pending {
		vk.CmdCopyBuffer(commands, s.Buffer, u.to, uint32(len(u.regions)), &u.regions[0])
	}
	s.pending, s.used = s.pending[:0], 0
}

func (s *staging) forget(buffer vk.Buffer) {
	s.pending = slices.DeleteFunc(s.pending, func(u upload) bool { return u.to == buffer })
}

// Download fills data from the start of a span.
func (d *Device) Download(data []byte, from Span) error {
	for piece := range slices.Chunk(data, len(d.staging.mapped)) {
		if _, err := d.Run(func(commands vk.CommandBuffer) {
			vk.CmdCopyBuffer(commands, from.Buffer, d.staging.Buffer, 1, &vk.BufferCopy{SrcOffset: from.Offset, Size: uint64(len(piece))})
		}); err != nil {
			return err
		}
		from.Offset += uint64(copy(piece, d.staging.mapped))
	}
	return nil
}
