// Checks that a history of operations on registers, given as JSON on standard input, is linearizable.
// It prints the keys whose histories are not, one a line, and exits with 2 if it cannot tell.
package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/anishathalye/porcupine"
)

// A register holds text, and the empty text stands for absence.
type operation struct {
	Key  string
	Kind string // read, write or swap
	// What was read, or what is written.
	Value string
	// A swap writes if the register holds this, or is absent.
	Expected string
	Outcome  string // done, conflict or unknown
	// Microseconds on one clock.
	Start, End int64
}

var register = porcupine.Model{
	Init: func() any { return "" },
	Step: func(state, input, _ any) (bool, any) {
		op := input.(operation)
		if op.Kind == "read" {
			return op.Value == state, state
		}
		if op.Kind == "write" || state == "" || state == op.Expected {
			return op.Outcome != "conflict", op.Value
		}
		return op.Outcome != "done", state
	},
}

func giveUp(reason any) {
	fmt.Fprintln(os.Stderr, reason)
	os.Exit(2)
}

func main() {
	var history []operation
	if err := json.NewDecoder(os.Stdin).Decode(&history); err != nil {
		giveUp(err)
	}
	byKey := map[string][]porcupine.Operation{}
	for _, op := range history {
		end := op.End
		if op.Outcome == "unknown" {
			// It may take effect at any later time. After all else is as good as never.
			end = math.MaxInt64
		}
		byKey[op.Key] = append(byKey[op.Key], porcupine.Operation{Input: op, Call: op.Start, Return: end})
	}
	for key, operations := range byKey {
		switch porcupine.CheckOperationsTimeout(register, operations, time.Minute) {
		case porcupine.Illegal:
			fmt.Println(key)
		case porcupine.Unknown:
			giveUp("the search timed out for " + key)
		}
	}
}
