package journal

import (
	"io"

	"github.com/klauspost/compress/zstd"
)

const (
	// endBytes is kept free for the end record.
	endBytes     = 1024
	limitReached = "it reached its size limit"
)

// A packer compresses records into a file that stays within a limit.
type packer struct {
	stream *zstd.Encoder
	file   *counter
	limit  int64
	// unflushed is the most that the encoder may yet add to the file.
	unflushed int64
	// pieceBytes is the size of the pieces whose snapshot is still to come.
	pieceBytes int
}

// put writes a record, or the end if that does not fit. It returns the one that it wrote.
func (p *packer) put(k kind, body []byte) (kind, []byte, error) {
	most := int64(len(body) + len(body)/100 + 64)
	fits := func() bool { return p.file.n+p.unflushed+most+endBytes <= p.limit }
	if !fits() {
		if err := p.flush(); err != nil {
			return 0, nil, err
		}
	}
	size := p.pieceBytes + len(body)
	if p.pieceBytes = 0; k == pieceRecord {
		p.pieceBytes = size
	}
	if k != endRecord && (!fits() || size > maxRecordBytes) {
		k, body = endRecord, []byte(limitReached)
	}
	p.unflushed += most
	return k, body, writeRecord(p.stream, k, body)
}

func (p *packer) flush() error {
	p.unflushed = 0
	return p.stream.Flush()
}

type counter struct {
	to io.Writer
	n  int64
}

func (c *counter) Write(p []byte) (int, error) {
	n, err := c.to.Write(p)
	c.n += int64(n)
	return n, err
}
