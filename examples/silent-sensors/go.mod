module silent-sensors

go 1.26

require rillgate v0.0.0

require go.bytecodealliance.org/pkg v0.2.3 // indirect

// `rillgate build` puts its own SDK there.
replace rillgate => ./.rillgate/sdk
