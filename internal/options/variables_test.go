package options

import (
	"strings"
	"testing"
)

func TestLinesOfADotEnvFile(t *testing.T) {
	t.Setenv("OURS", "rampart's own")
	for line, want := range map[string]string{
		`A="quoted"`:                      "quoted",
		`export A='a "b" # c'`:            `a "b" # c`,
		`A=plain # first # second`:        "plain",
		`A = "x"  # a "comment"`:          "x",
		`A= # nothing`:                    "",
		`A=#fff`:                          "#fff",
		`A=it's`:                          "it's",
		`A={"json": "stays"}`:             `{"json": "stays"}`,
		`A=pa$OURS\n`:                     `pa$OURS\n`,
		`A="${OURS} $(id) \$OURS \\$X"`:   `${OURS} $(id) $OURS \$X`,
		`A="say \"hi\""`:                  `say "hi"`,
		`A='C:\dir\'`:                     `C:\dir\`,
		`A="one\ntwo"`:                    "one\ntwo",
		"A=\"one\n# two\nB=three\" # end": "one\n# two\nB=three",
	} {
		want := []Variable{{Name: "A", Value: want}, {Name: "Z", Value: "last"}}
		pasted := "# it's a comment\n" + line + "\nZ=last\n"
		o, err := FromInputs(t.TempDir(), env{"env": strings.ReplaceAll(pasted, "\n", "\r\n")}.get, env{}.get)
		equal(t, err, nil)
		equal(t, o.Target.Env, want)
		equal(t, mustResolve(t, Scan, "env: |\n  "+strings.ReplaceAll(pasted, "\n", "\n  ")).Target.Env, want)
		equal(t, mustResolve(t, Scan, "", "--env", line, "--env", "Z=last").Target.Env, want)
	}
}

func TestAMappingsValueIsTakenAsYAMLGivesIt(t *testing.T) {
	equal(t, mustResolve(t, Scan, `env: {A: '"x" # y'}`).Target.Env, []Variable{{Name: "A", Value: `"x" # y`}})
}

func TestAnUnclearQuoteIsRefusedWithItsLine(t *testing.T) {
	for _, line := range []string{`B="open`, `B="a","b"`} {
		_, err := fromFlags(t, Scan, workspaceWith(t, "env: |\n  A='one\n  two'\n  "+line), nil)
		wantError(t, err, ".rampart.yml:4: env: the value has an unclosed quote")
	}
}

func TestAMistypedFailOnNeverSuggestsNone(t *testing.T) {
	for text, want := range map[string]string{"hgih": "high", "crit": "critical", "note": "", "nome": "", "no": "", "error": "", "any": ""} {
		_, err := fromFlags(t, Scan, t.TempDir(), nil, "--fail-on="+text)
		_, hint, _ := strings.Cut(err.Error(), "did you mean ")
		equal(t, strings.Trim(hint, "`?"), want)
	}
}

func FuzzVariables(f *testing.F) {
	for _, seed := range []string{"", "A=1\nB", "A=\"x\ny\" z\n", "export A='", `A="\`, "=\n\n#"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, it := range splitVariables(text, 1) {
			if v, err := parseVariable(it); err == nil && !madeOf(v.Name, "_.-") || !it.fromFile() {
				t.Errorf("%q gives %+v", it.text, v)
			}
		}
	})
}
