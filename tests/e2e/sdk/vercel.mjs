// The Vercel AI SDK, on its defaults, holds a conversation of two turns with a tool call through a running gateway.
import assert from "node:assert/strict";
import { anthropic } from "@ai-sdk/anthropic";
import { openai } from "@ai-sdk/openai";
import { generateText, isStepCount, streamText, tool } from "ai";
import { z } from "zod";

const [vendor, name] = process.argv.slice(2);
const model = { anthropic, openai }[vendor](name);
const weather = tool({
  description: "The weather in a city",
  inputSchema: z.object({ city: z.string() }),
  execute: ({ city }) => `Sunny in ${city}`,
});
const settings = { model, tools: { weather }, stopWhen: isStepCount(2) };
const messages = [{ role: "user", content: "What is the weather in Lisbon?" }];

const first = await generateText({ ...settings, messages });
assert.equal(first.steps[0].toolResults[0].output, "Sunny in Lisbon");
assert.match(first.text, /^( yes){20}$/);

// To OpenAI, the first turn's answers now go as references to stored items.
messages.push(...first.responseMessages, { role: "user", content: "And tomorrow?" });
const second = streamText({ ...settings, messages, include: { requestBody: true } });
assert.match(await second.text, /^( yes){20}$/);
assert.equal((await second.steps).length, 2);
assert.equal(JSON.stringify((await second.request).body).includes("item_reference"), vendor === "openai");
