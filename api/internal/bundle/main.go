// Command bundle converts an OpenAPI file of api/source to a self-contained one. It adds the shared components that
// the file uses, and removes the extensions that only this project's Go types need.
//
// Usage: bundle SOURCE OUTPUT
package main

import (
	"bytes"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const sharedFile = "./components.yaml"

var generatorExtension = regexp.MustCompile(`^x-(go-|order$|omit|enum-varnames$)`)

func main() {
	if err := writeBundle(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func writeBundle(sourcePath, outputPath string) error {
	spec, err := readYAML(sourcePath)
	if err != nil {
		return err
	}
	shared, err := readYAML(filepath.Join(filepath.Dir(sourcePath), sharedFile))
	if err != nil {
		return err
	}
	bundler{spec, shared}.inlineNode(spec)

	output := bytes.NewBufferString("# Code generated from " + sourcePath + ". DO NOT EDIT.\n")
	encoder := yaml.NewEncoder(output)
	encoder.SetIndent(2)
	if err := encoder.Encode(spec); err != nil {
		return err
	}
	return os.WriteFile(outputPath, output.Bytes(), 0o600)
}

func readYAML(path string) (*yaml.Node, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(content, &document); err != nil {
		return nil, err
	}
	return document.Content[0], nil
}

// bundler copies components from shared to spec. It works on nodes, which keep the order of the keys.
type bundler struct{ spec, shared *yaml.Node }

// inlineNode removes the comments and generator extensions below node, and makes its references local.
func (b bundler) inlineNode(node *yaml.Node) {
	node.HeadComment = ""
	if node.Kind == yaml.MappingNode {
		pairs := slices.DeleteFunc(slices.Collect(slices.Chunk(node.Content, 2)), func(pair []*yaml.Node) bool {
			return generatorExtension.MatchString(pair[0].Value)
		})
		node.Content = slices.Concat(pairs...)
		if reference := findMember(node, "$ref"); reference != nil {
			reference.Value = strings.TrimPrefix(reference.Value, sharedFile)
			b.addComponent(reference.Value)
		}
	}
	for _, child := range node.Content {
		b.inlineNode(child)
	}
}

// addComponent copies the component at pointer, such as #/components/schemas/Order, unless spec has it.
func (b bundler) addComponent(pointer string) {
	target, source := b.spec, b.shared
	keys := strings.Split(pointer, "/")[1:]
	for i, key := range keys {
		source = findMember(source, key)
		member := findMember(target, key)
		if member == nil {
			member = &yaml.Node{Kind: yaml.MappingNode}
			target.Content = append(target.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, member)
			if i == len(keys)-1 {
				*member = *source
				b.inlineNode(member)
			}
		}
		target = member
	}
}

// findMember returns the value of key, or nil if mapping is nil or lacks it.
func findMember(mapping *yaml.Node, key string) *yaml.Node {
	if mapping == nil {
		return nil
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}
