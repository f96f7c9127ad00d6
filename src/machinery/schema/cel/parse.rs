//! Tokens as a tree, whose height is bounded so that every walk of it may recurse.

use std::iter::Peekable;
use std::vec::IntoIter;

use super::lex::{self, Token};
use super::syntax::{Expr, Field, Macro, Op};
use super::{Scalar, signature};
use crate::schema::pattern::Pattern;

const MAX_BYTES: usize = 100_000;
const MAX_HEIGHT: usize = 100;
/// The loosest first.
const PRECEDENCE: [&[&str]; 5] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<", "<=", ">", ">=", "in"],
    &["+", "-"],
    &["*", "/", "%"],
];

type Parsed<T = Expr> = Result<T, String>;

struct Parser<'a> {
    tokens: Peekable<IntoIter<(usize, Token<'a>)>>,
    depth: usize,
}

pub(in crate::schema) fn parse(source: &str) -> Parsed {
    if source.len() > MAX_BYTES {
        return Err(format!("the expression is longer than {MAX_BYTES} bytes"));
    }
    let tokens = lex::tokens(source).map_err(syntax_error)?;
    let mut parser = Parser {
        tokens: tokens.into_iter().peekable(),
        depth: 0,
    };
    let expression = parser.expression()?;
    match parser.tokens.peek() {
        None => Ok(expression),
        Some(_) => Err(parser.unexpected()),
    }
}

impl<'a> Parser<'a> {
    fn expression(&mut self) -> Parsed {
        self.depth += 1;
        if self.depth > MAX_HEIGHT {
            return Err(too_deep());
        }
        let mut parsed = self.binary(0)?;
        if self.eat("?") {
            let then = self.binary(0)?;
            self.expect(":")?;
            parsed = node(Op::Choice, vec![parsed, then, self.expression()?])?;
        }
        self.depth -= 1;
        Ok(parsed)
    }

    fn binary(&mut self, loosest: usize) -> Parsed {
        let mut left = self.unary()?;
        while let Some(&(_, Token::Symbol(symbol))) = self.tokens.peek()
            && let Some(level) = PRECEDENCE.iter().position(|each| each.contains(&symbol))
            && level >= loosest
        {
            self.tokens.next();
            let mut operands = vec![left, self.binary(level + 1)?];
            let op = match symbol {
                "||" => Op::Or,
                "&&" => Op::And,
                _ => Op::Binary(symbol),
            };
            while matches!(op, Op::And | Op::Or) && self.eat(symbol) {
                operands.push(self.binary(level + 1)?);
            }
            left = node(op, operands)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        let inverted = self.eat_odd_run("!");
        let mut negated = !inverted && self.eat_odd_run("-");
        let mut parsed = if let Some(&(offset, Token::Integer(magnitude))) = self.tokens.peek() {
            self.tokens.next();
            let sign = if std::mem::take(&mut negated) { -1 } else { 1 };
            let integer = i64::try_from(i128::from(magnitude) * sign);
            leaf(Op::Literal(Scalar::Int(
                integer.map_err(|_| syntax_error(offset))?,
            )))
        } else {
            self.primary()?
        };
        while let Some((_, Token::Symbol("." | "["))) = self.tokens.peek() {
            parsed = self.access(parsed)?;
        }
        match (inverted, negated) {
            (true, _) => node(Op::Not, vec![parsed]),
            (_, true) => node(Op::Negate, vec![parsed]),
            _ => Ok(parsed),
        }
    }

    fn access(&mut self, target: Expr) -> Parsed {
        if self.eat("[") {
            let op = if self.eat("?") {
                Op::OptionalIndex
            } else {
                Op::Index
            };
            let index = self.expression()?;
            self.expect("]")?;
            return node(op, vec![target, index]);
        }
        self.expect(".")?;
        if self.eat("?") {
            return node(Op::OptionalSelect(Field::new(self.word()?)), vec![target]);
        }
        let name = self.word()?;
        if self.eat("(") {
            return method(target, name, self.arguments()?);
        }
        if let Op::Name(package) = &target.op
            && let qualified = format!("{package}.{name}")
            && (qualified == "google.protobuf" || signature::type_named(&qualified).is_some())
        {
            return Ok(leaf(Op::Name(qualified)));
        }
        node(Op::Select(Field::new(name)), vec![target])
    }

    fn primary(&mut self) -> Parsed {
        match self.tokens.next().ok_or_else(|| self.unexpected())? {
            (_, Token::Literal(literal)) => Ok(leaf(Op::Literal(literal))),
            (_, Token::Word(name)) if self.eat("(") => call(name, self.arguments()?),
            (_, Token::Word(name)) => Ok(leaf(Op::Name(name.to_owned()))),
            (_, Token::Symbol("(")) => {
                let inner = self.expression()?;
                self.expect(")").map(|()| inner)
            }
            (_, Token::Symbol("[")) => node(Op::List, self.entries("]")?),
            (_, Token::Symbol("{")) => node(Op::Map, self.entries("}")?),
            (offset, _) => Err(syntax_error(offset)),
        }
    }

    fn arguments(&mut self) -> Parsed<Vec<Expr>> {
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            arguments.push(self.expression()?);
        }
        Ok(arguments)
    }

    /// Of a list or a map, which may end in a comma.
    fn entries(&mut self, end: &'static str) -> Parsed<Vec<Expr>> {
        let mut entries = Vec::new();
        while !self.eat(end) {
            let is_optional = self.eat("?");
            if end == "}" {
                entries.push(self.expression()?);
                self.expect(":")?;
            }
            let mut value = self.expression()?;
            if is_optional {
                value = node(Op::IfPresent, vec![value])?;
            }
            entries.push(value);
            if !self.eat(",") {
                return self.expect(end).map(|()| entries);
            }
        }
        Ok(entries)
    }

    fn word(&mut self) -> Parsed<&'a str> {
        let Some(&(_, Token::Word(word))) = self.tokens.peek() else {
            return Err(self.unexpected());
        };
        self.tokens.next();
        Ok(word)
    }

    fn eat(&mut self, symbol: &'static str) -> bool {
        let wanted = Token::Symbol(symbol);
        self.tokens.next_if(|(_, next)| *next == wanted).is_some()
    }

    /// Two of a prefix operator cancel out.
    fn eat_odd_run(&mut self, symbol: &'static str) -> bool {
        let mut is_odd = false;
        while self.eat(symbol) {
            is_odd = !is_odd;
        }
        is_odd
    }

    fn expect(&mut self, symbol: &'static str) -> Parsed<()> {
        let found = self.eat(symbol).then_some(());
        found.ok_or_else(|| self.unexpected())
    }

    fn unexpected(&mut self) -> String {
        match self.tokens.peek() {
            Some((offset, _)) => syntax_error(*offset),
            None => "Syntax error: the expression ends too early".to_owned(),
        }
    }
}

fn method(target: Expr, name: &str, mut args: Vec<Expr>) -> Parsed {
    if let Op::Name(library) = &target.op
        && signature::find(&format!("{library}.{name}")).is_some()
    {
        return call(&format!("{library}.{name}"), args);
    }
    let Some((kind, count)) = Macro::find(name, args.len()) else {
        args.insert(0, target);
        return call(&format!(".{name}"), args);
    };
    let variable = |arg: Expr| match arg.op {
        Op::Name(name) => Ok(name),
        _ => Err("argument must be a simple name".to_owned()),
    };
    let variables = args.splice(..count, [target]).map(variable);
    let variables = variables.collect::<Parsed<_>>()?;
    node(Op::Loop(kind, variables), args)
}

/// A method's name starts with a dot.
fn call(name: &str, mut args: Vec<Expr>) -> Parsed {
    if name == "has" && args.len() == 1 {
        let argument = args.remove(0);
        return match argument.op {
            Op::Select(field) => node(Op::Has(field), argument.args),
            _ => Err("invalid argument to has() macro".to_owned()),
        };
    }
    let bare = name.trim_start_matches('.');
    let function = signature::find(name);
    let function = function.ok_or_else(|| format!("undeclared reference to '{bare}'"))?;
    if let ("matches" | "find" | "findAll", Some(pattern)) = (bare, args.get_mut(1))
        && let Op::Literal(Scalar::String(source)) = &pattern.op
    {
        pattern.op = Op::Pattern(Pattern::new(source.to_string()));
    }
    node(Op::Call(function), args)
}

fn leaf(op: Op) -> Expr {
    let (args, height) = (Vec::new(), 1);
    Expr { op, args, height }
}

fn node(op: Op, args: Vec<Expr>) -> Parsed {
    let height = 1 + args.iter().map(|arg| arg.height).max().unwrap_or(0);
    let expression = (height <= MAX_HEIGHT).then_some(Expr { op, args, height });
    expression.ok_or_else(too_deep)
}

fn too_deep() -> String {
    format!("the expression is nested more than {MAX_HEIGHT} levels deep")
}

fn syntax_error(offset: usize) -> String {
    format!("Syntax error at character {}", offset + 1)
}
