package rillgate

import (
	"fmt"

	telemetry "rillgate/internal/bindings/rillgate_operator_telemetry"
)

// Level tells how much a line of the log matters.
type Level uint8

// The levels, from least to most.
const (
	LevelDebug = Level(telemetry.LevelDebug)
	LevelInfo  = Level(telemetry.LevelInfo)
	LevelWarn  = Level(telemetry.LevelWarn)
	LevelError = Level(telemetry.LevelError)
)

// Logf writes to the job's log, from open, a handler or a migration. The host limits the rate.
func Logf(level Level, format string, arguments ...any) {
	telemetry.Log(uint8(level), validText(fmt.Sprintf(format, arguments...)))
}
