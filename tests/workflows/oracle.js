// Evaluates expressions with GitHub's own library: {contexts, expressions} on stdin, a list of results on stdout.
import {readFileSync} from "node:fs";
import {data, Evaluator, Lexer, Parser} from "@actions/expressions";

const {contexts, expressions} = JSON.parse(readFileSync(0, "utf8"));
const values = JSON.parse(JSON.stringify(contexts), data.reviver);

function evaluate(source) {
  try {
    const tree = new Parser(new Lexer(source).lex().tokens, Object.keys(contexts), []).parse();
    return {value: new Evaluator(tree, values).evaluate()};
  } catch {
    return {error: true};
  }
}

console.log(JSON.stringify(expressions.map(source => JSON.parse(JSON.stringify(evaluate(source), data.replacer)))));
