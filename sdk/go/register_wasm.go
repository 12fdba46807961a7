package rillgate

import (
	_ "rillgate/internal/bindings/wit_exports"
	"rillgate/internal/collector"
	exports "rillgate/internal/export_rillgate_operator_handler"
)

var operator instance

func init() {
	exports.Handler = &operator
	collector.Stop()
}

func register(open func(*Setup) error) {
	if operator.open != nil {
		panic("rillgate.Register was called twice; a component is one operator")
	}
	operator.open = open
}
