package main

import (
	"encoding/xml"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// registry is vk.xml, indexed by C name.
type registry struct {
	types     map[string]*typeDef
	commands  map[string]*command
	constants map[string]*constant
}

// api is on every element that may belong to Vulkan SC alone.
type api struct {
	API string `xml:"api,attr"`
}

func (a api) vulkan() bool {
	return a.API == "" || slices.Contains(strings.Split(a.API, ","), "vulkan")
}

// declaration is a member, a parameter or a command's prototype.
type declaration struct {
	api
	Type   string `xml:"type"`
	Name   string `xml:"name"`
	Values string `xml:"values,attr"`
	Source string `xml:",innerxml"`
}

var (
	markup    = regexp.MustCompile(`(?s)<comment>.*?</comment>|<[^>]*>`)
	dimension = regexp.MustCompile(`\[(\w+)\]`)
)

func (d *declaration) text() string { return markup.ReplaceAllString(d.Source, "") }

type typeDef struct {
	api
	Category string        `xml:"category,attr"`
	Attr     string        `xml:"name,attr"`
	Alias    string        `xml:"alias,attr"`
	Name     string        `xml:"name"`
	Base     string        `xml:"type"`
	Members  []declaration `xml:"member"`
}

type command struct {
	api
	Proto  declaration   `xml:"proto"`
	Params []declaration `xml:"param"`
}

type constant struct {
	api
	Name      string `xml:"name,attr"`
	Value     string `xml:"value,attr"`
	Bit       string `xml:"bitpos,attr"`
	Offset    string `xml:"offset,attr"`
	Extension int    `xml:"extnumber,attr"`
	Direction string `xml:"dir,attr"`
	Alias     string `xml:"alias,attr"`
	Extends   string `xml:"extends,attr"`
}

func readRegistry(path string) (*registry, error) {
	type requirer struct {
		Number    string      `xml:"number,attr"`
		Constants []*constant `xml:"require>enum"`
	}
	var file struct {
		Types    []*typeDef `xml:"types>type"`
		Commands []*command `xml:"commands>command"`
		Enums    []struct {
			Name      string      `xml:"name,attr"`
			Constants []*constant `xml:"enum"`
		} `xml:"enums"`
		Features   []requirer `xml:"feature"`
		Extensions []requirer `xml:"extensions>extension"`
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = xml.Unmarshal(data, &file)
	}
	if err != nil {
		return nil, err
	}

	r := &registry{map[string]*typeDef{}, map[string]*command{}, map[string]*constant{}}
	foreign := func(d declaration) bool { return !d.vulkan() }
	for _, t := range file.Types {
		if t.Members = slices.DeleteFunc(t.Members, foreign); t.vulkan() && t.Attr != "" {
			r.types[t.Attr] = t
		} else if t.vulkan() {
			r.types[t.Name] = t
		}
	}
	for _, c := range file.Commands {
		if c.Params = slices.DeleteFunc(c.Params, foreign); c.vulkan() {
			r.commands[c.Proto.Name] = c
		}
	}
	for _, e := range file.Enums {
		for _, c := range e.Constants {
			c.Extends, r.constants[c.Name] = e.Name, c
		}
	}
	for _, by := range append(file.Features, file.Extensions...) {
		for _, c := range by.Constants {
			if c.Extension == 0 {
				c.Extension, _ = strconv.Atoi(by.Number) // a core version's constants name their extension
			}
			if c.vulkan() && c.Value+c.Bit+c.Offset+c.Alias != "" {
				r.constants[c.Name] = c
			}
		}
	}
	return r, nil
}

// value returns a constant as a Go expression.
func (r *registry) value(name string) string {
	switch c := r.constants[name]; {
	case c == nil:
		return name // a number
	case c.Alias != "":
		return r.value(c.Alias)
	case c.Bit != "":
		return "1 << " + c.Bit
	case c.Offset != "":
		offset, _ := strconv.Atoi(c.Offset)
		return c.Direction + strconv.Itoa(1_000_000_000+(c.Extension-1)*1000+offset)
	default:
		return strings.NewReplacer("(~0U)", "1<<32 - 1", "(~0ULL)", "1<<64 - 1").Replace(c.Value)
	}
}
