module httpmut.test/recorders

go 1.24

require (
	github.com/dnaeon/go-vcr v1.2.0
	gopkg.in/dnaeon/go-vcr.v4 v4.0.8
)

require (
	go.yaml.in/yaml/v4 v4.0.0 // indirect
	gopkg.in/yaml.v2 v2.2.8 // indirect
)
