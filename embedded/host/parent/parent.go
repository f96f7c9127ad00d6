// Package parent talks to the process that started this one: one JSON line comes in on stdin,
// and JSON lines go out on stdout. Secrets therefore appear in no argument and no file.
package parent

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

var replies = json.NewEncoder(os.Stdout)

func init() {
	// Whatever a library prints belongs in the log.
	os.Stdout = os.Stderr
}

// Receive reads the request. The channel closes when stdin does, which means that the parent is
// gone or wants this process to end.
func Receive(request any) (<-chan struct{}, error) {
	input := bufio.NewReader(os.Stdin)
	line, err := input.ReadBytes('\n')
	if err != nil {
		return nil, fmt.Errorf("reading the request from stdin: %w", err)
	}
	if err := json.Unmarshal(line, request); err != nil {
		// The decoder's own message may quote a secret.
		return nil, errors.New("the line on stdin is not a valid request")
	}
	closed := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, input)
		close(closed)
	}()
	return closed, nil
}

// Send writes one reply.
func Send(reply any) error {
	return replies.Encode(reply)
}
