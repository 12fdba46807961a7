// Tells when a sensor falls silent, and when it is back.
package main

import (
	"errors"
	"time"

	"rillgate"
)

type Reading struct {
	Celsius float64 `json:"celsius"`
}

// Sensor is what is known of one sensor: its latest reading, and whether an alert is open.
type Sensor struct {
	LastSeen int64   `json:"last_seen"`
	Deadline int64   `json:"deadline"`
	Silent   bool    `json:"silent"`
	Celsius  float64 `json:"celsius"`
}

type Alert struct {
	Sensor   string  `json:"sensor"`
	Status   string  `json:"status"`
	At       string  `json:"at"`
	LastSeen string  `json:"last_seen"`
	Celsius  float64 `json:"celsius"`
}

type watchdog struct {
	patience int64
	sensor   *rillgate.Value[Sensor]
	// Readings by their time, until the watermark has put them in order.
	waiting *rillgate.Map[int64, float64]
	late    *rillgate.Output
}

func open(setup *rillgate.Setup) error {
	config := struct {
		Silence string `json:"silence"`
	}{Silence: "5m"}
	if err := setup.Config(&config); err != nil {
		return err
	}
	silence, err := time.ParseDuration(config.Silence)
	if err != nil || silence < time.Millisecond {
		return rillgate.AtSetting(errors.New(`must be a positive duration, such as "5m"`), "silence")
	}
	w := &watchdog{
		patience: silence.Milliseconds(),
		sensor:   rillgate.NewValue[Sensor](setup, "sensor"),
		waiting:  rillgate.NewMap[int64, float64](setup, "waiting"),
		late:     rillgate.NewOutput(setup, "late"),
	}
	rillgate.NewInput(setup, "readings", w.onReading)
	setup.OnTimer(w.onTimer)
	return nil
}

func (w *watchdog) onReading(cx *rillgate.Context, reading Reading) error {
	if cx.Time() <= cx.Watermark() {
		w.late.Forward(cx)
		return nil
	}
	w.waiting.Set(cx, cx.Time(), reading.Celsius)
	cx.SetTimer(rillgate.EventTime, cx.Time())
	return nil
}

// onTimer sees a sensor's readings and deadlines in the order of their times.
func (w *watchdog) onTimer(cx *rillgate.Context, timer rillgate.Timer) error {
	sensor, _ := w.sensor.Get(cx)
	if celsius, isReading := w.waiting.Get(cx, timer.Time); isReading {
		if sensor.Silent {
			alert(cx, "back", sensor.LastSeen, celsius)
		}
		w.waiting.Delete(cx, timer.Time)
		deadline := timer.Time + w.patience
		w.sensor.Set(cx, Sensor{LastSeen: timer.Time, Deadline: deadline, Celsius: celsius})
		// The old deadline is left to fire, because a reading may be waiting for the same timer.
		cx.SetTimer(rillgate.EventTime, deadline)
	} else if timer.Time == sensor.Deadline {
		sensor.Silent = true
		w.sensor.Set(cx, sensor)
		alert(cx, "silent", sensor.LastSeen, sensor.Celsius)
	}
	return nil
}

func alert(cx *rillgate.Context, status string, lastSeen int64, celsius float64) {
	cx.Count(status, 1)
	cx.Emit(Alert{
		Sensor:   rillgate.Key[string](cx),
		Status:   status,
		At:       timestamp(cx.Time()),
		LastSeen: timestamp(lastSeen),
		Celsius:  celsius,
	})
}

func timestamp(millis int64) string { return time.UnixMilli(millis).UTC().Format(time.RFC3339Nano) }

func init() { rillgate.Register(open) }

func main() {}
