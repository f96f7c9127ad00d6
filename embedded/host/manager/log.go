package manager

import (
	"io"
	"regexp"
)

// Nova's refusal of a server may quote its user data, which holds the cluster's keys.
var blob = regexp.MustCompile(`[A-Za-z0-9+/]{200,}=*`)

// withoutBlobs passes log lines on, without any long run of base64.
type withoutBlobs struct {
	io.Writer
}

func (w withoutBlobs) Write(line []byte) (int, error) {
	_, err := w.Writer.Write(blob.ReplaceAll(line, []byte("[omitted]")))
	return len(line), err
}
