// Package parent talks to the process that started this one: JSON lines come in on stdin,
// and go out on stdout. Secrets therefore appear in no argument and no file.
package parent

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
)

var (
	replies = json.NewEncoder(os.Stdout)
	answers = make(chan []byte, 1)
)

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
		defer close(closed)
		defer close(answers)
		for {
			line, err := input.ReadBytes('\n')
			if err != nil {
				return
			}
			answers <- line
		}
	}()
	return closed, nil
}

// Ask sends a question, and reads the line that answers it.
func Ask(question, answer any) error {
	if err := Send(question); err != nil {
		return err
	}
	if json.Unmarshal(<-answers, answer) != nil {
		return errors.New("the parent gave no valid answer")
	}
	return nil
}

// Send writes one reply.
func Send(reply any) error {
	return replies.Encode(reply)
}
