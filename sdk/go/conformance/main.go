// The conformance operator, as sdk/conformance/README.md specifies it.
package main

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"rillgate"
)

type config struct {
	Greeting string `json:"greeting"`
	Limit    int64  `json:"limit"`
	Version  uint32 `json:"version"`
}

type command struct {
	Op    string   `json:"op"`
	Name  string   `json:"name,omitempty"`
	Text  *string  `json:"text"`
	N     *int64   `json:"n"`
	Flag  *bool    `json:"flag"`
	Ratio *float64 `json:"ratio"`
}

type euros struct {
	Euros int64 `json:"euros"`
}

type cents struct {
	Cents int64 `json:"cents"`
}

type object = map[string]any

type conformance struct {
	config  config
	card    *rillgate.Field[int64]
	side    *rillgate.Output
	total   *rillgate.Value[int64]
	deposit func(cx *rillgate.Context, euros int64) any
	recent  *rillgate.Value[int64]
	items   *rillgate.List[string]
	tags    *rillgate.Map[string, int64]
	rules   *rillgate.Broadcast[string, int64]
}

func open(setup *rillgate.Setup) error {
	c := &conformance{config: config{Greeting: "hello", Limit: 10, Version: 1}}
	if err := setup.Config(&c.config); err != nil {
		return err
	}
	if c.config.Limit < 1 {
		return rillgate.AtSetting(errors.New("must be positive"), "limit")
	}
	commands := rillgate.NewInput(setup, "commands", c.onCommand)
	rillgate.NewInput(setup, "rules", c.onRule)
	rillgate.NewInput(setup, "raw", c.onRaw).AnyOrder().KeyOptional()
	setup.OnTimer(c.onTimer)

	c.card = rillgate.NewField[int64](commands, "card.id")
	c.side = rillgate.NewOutput(setup, "side")
	c.total = rillgate.NewValue[int64](setup, "total")
	c.deposit = openAccount(setup, c.config.Version)
	c.recent = rillgate.NewValue[int64](setup, "recent", rillgate.TimeToLive(time.Hour))
	c.items = rillgate.NewList[string](setup, "items")
	c.tags = rillgate.NewMap[string, int64](setup, "tags")
	c.rules = rillgate.NewBroadcast[string, int64](setup, "rules")
	return nil
}

func openAccount(setup *rillgate.Setup, version uint32) func(*rillgate.Context, int64) any {
	if version == 0 {
		account := rillgate.NewValue[euros](setup, "account")
		return func(cx *rillgate.Context, n int64) any {
			return account.Update(cx, func(old euros) euros { return euros{old.Euros + n} })
		}
	}
	toCents := func(old euros) (cents, error) { return cents{old.Euros * 100}, nil }
	account := rillgate.NewValue[cents](setup, "account", rillgate.Version(1), rillgate.MigrateFrom(0, toCents))
	return func(cx *rillgate.Context, n int64) any {
		return account.Update(cx, func(old cents) cents { return cents{old.Cents + n*100} })
	}
}

func (c *conformance) onCommand(cx *rillgate.Context, command command) error {
	name, text, n := command.Name, orZero(command.Text), orZero(command.N)
	answer := func(value any) { cx.Emit(reply(cx, command.Op, value)) }
	clock := rillgate.ProcessingTime
	if text == "event" {
		clock = rillgate.EventTime
	}
	switch command.Op {
	case "add":
		answer(c.add(cx, n))
	case "get":
		answer(orNull(c.total.Get(cx)))
	case "unset":
		c.total.Clear(cx)
	case "deposit":
		answer(c.deposit(cx, n))
	case "remember":
		c.recent.Set(cx, n)
	case "recall":
		answer(orNull(c.recent.Get(cx)))
	case "push":
		c.items.Append(cx, text)
	case "items":
		answer(slices.AppendSeq([]string{}, c.items.Values(cx)))
	case "clear_items":
		c.items.Clear(cx)
	case "put":
		c.tags.Set(cx, name, n)
	case "entry":
		answer(orNull(c.tags.Get(cx, name)))
	case "remove":
		c.tags.Delete(cx, name)
	case "entries":
		answer(maps.Collect(c.tags.All(cx)))
	case "clear_entries":
		c.tags.Clear(cx)
	case "rule":
		answer(orNull(c.rules.Get(cx, name)))
	case "rules":
		answer(maps.Collect(c.rules.All(cx)))
	case "timer":
		cx.SetTimer(clock, n)
	case "untimer":
		cx.DeleteTimer(clock, n)
	case "context":
		answer(object{
			"greeting":  c.config.Greeting,
			"limit":     c.config.Limit,
			"time":      cx.Time(),
			"watermark": orNull(cx.Watermark(), cx.Watermark() != rillgate.NoTime),
			"now":       cx.Now(),
		})
	case "fields":
		card := orNull(c.card.Get(cx))
		answer(object{"text": command.Text, "n": command.N, "flag": command.Flag, "ratio": command.Ratio, "card": card})
	case "at":
		cx.EmitAt(n, reply(cx, command.Op, text))
	case "side":
		c.side.Emit(cx, reply(cx, command.Op, text))
	case "forward":
		if orZero(command.Flag) {
			c.side.Forward(cx)
		} else {
			cx.Forward()
		}
	case "log":
		rillgate.Logf(rillgate.LevelWarn, "%s", text)
	case "count":
		cx.Count(name, uint64(n))
	case "fail":
		c.harm(cx, command.Op)
		return errors.New(text)
	case "crash":
		c.harm(cx, command.Op)
		panic(text)
	default:
		return errors.New("unknown op")
	}
	return nil
}

func (c *conformance) onRule(cx *rillgate.Context, rule object) error {
	name, hasName := rule["name"].(string)
	number, hasNumber := rule["n"].(json.Number)
	switch {
	case !hasName:
		c.rules.Clear(cx)
	case !hasNumber:
		c.rules.Delete(cx, name)
	default:
		n, err := number.Int64()
		if err != nil {
			return err
		}
		c.rules.Set(cx, name, n)
	}
	return nil
}

func (c *conformance) onRaw(cx *rillgate.Context, record []byte) error {
	c.add(cx, int64(len(record)))
	slices.Reverse(record)
	c.side.EmitBytes(cx, record)
	return nil
}

func (c *conformance) onTimer(cx *rillgate.Context, timer rillgate.Timer) error {
	total, found := c.total.Get(cx)
	cx.Emit(reply(cx, "fired", object{"clock": timer.Clock.String(), "time": timer.Time, "total": orNull(total, found)}))
	if total == 13 {
		return errors.New("unlucky")
	}
	return nil
}

func (c *conformance) add(cx *rillgate.Context, n int64) int64 {
	return c.total.Update(cx, func(total int64) int64 { return total + n })
}

func (c *conformance) harm(cx *rillgate.Context, op string) {
	c.add(cx, 100)
	c.items.Append(cx, "harm")
	c.tags.Set(cx, "harm", 1)
	cx.SetTimer(rillgate.EventTime, 1)
	cx.Count("harm", 1)
	cx.Emit(reply(cx, op, nil))
}

func reply(cx *rillgate.Context, op string, value any) object {
	return object{"op": op, "key": rillgate.Key[any](cx), "value": value}
}

func orNull[T any](value T, found bool) any {
	if !found {
		return nil
	}
	return value
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func init() { rillgate.Register(open) }

func main() {}
