// The official SDK, which takes its base URL and key from the environment, against a running gateway.
import assert from "node:assert/strict";
import Anthropic from "@anthropic-ai/sdk";

const [pacedKey, brokeKey, blockedKey] = process.argv.slice(2);
const client = new Anthropic();
const prompt = { model: "m", messages: [{ role: "user", content: "Hello" }] };
const call = { ...prompt, max_tokens: 100 };
const reply = "This reply is simulated: no model read your prompt, and";

const models = [];
for await (const model of client.models.list()) {
  models.push(model.id);
}
assert.deepEqual(models, ["m", "n"]);

assert.equal((await client.messages.create(call)).content[0].text, reply);
assert.equal((await client.beta.messages.create({ ...call, betas: ["a-beta"] })).usage.input_tokens, 100);
const streamed = await client.messages.stream(call).finalMessage();
assert.equal(streamed.content[0].text, reply);
assert.equal(streamed.usage.output_tokens, 10);
assert.equal((await client.messages.countTokens(prompt)).input_tokens, 100);

const withKey = (apiKey) => new Anthropic({ apiKey }).messages.create(call);
await assert.rejects(client.messages.create({ ...call, model: "none" }), Anthropic.NotFoundError);
await assert.rejects(client.messages.create({ ...call, max_tokens: -1 }), Anthropic.BadRequestError);
await assert.rejects(withKey("hg-wrong"), Anthropic.AuthenticationError);
await assert.rejects(withKey(blockedKey), Anthropic.PermissionDeniedError);
await assert.rejects(withKey(brokeKey), Anthropic.RateLimitError);

const broken = { ...call, messages: [{ role: "user", content: "break" }] };
await assert.rejects(client.messages.stream(broken).finalMessage(), /broke off its answer/);

// One of these is refused, and the SDK waits for as long as it is told to and tries again.
await Promise.all([withKey(pacedKey), withKey(pacedKey)]);
