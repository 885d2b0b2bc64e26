// The official SDK, which takes its base URL and key from the environment, against a running gateway.
import assert from "node:assert/strict";
import OpenAI from "openai";

const [pacedKey, brokeKey, blockedKey] = process.argv.slice(2);
const client = new OpenAI();
const call = { model: "m", messages: [{ role: "user", content: "Hello" }] };
const reply = "This reply is simulated: no model read your prompt, and";

const models = await client.models.list();
assert.deepEqual(models.data.map((model) => model.id), ["m", "n"]);

const plain = await client.chat.completions.create(call);
assert.equal(plain.choices[0].message.content, reply);
assert.equal(plain.usage.total_tokens, 110);

let streamed = "";
for await (const chunk of await client.chat.completions.create({ ...call, stream: true })) {
  streamed += chunk.choices[0].delta.content ?? ""; // This would throw on a usage chunk that was not asked for.
}
assert.equal(streamed, reply);

const withUsage = client.chat.completions.stream({ ...call, stream_options: { include_usage: true } });
assert.equal((await withUsage.finalChatCompletion()).usage.total_tokens, 110);

const embedded = await client.embeddings.create({ model: "m", input: ["one", "two"] });
assert.deepEqual(embedded.data.map((item) => Array.from(item.embedding)), [[1, 0], [1, 0]]);

assert.equal((await client.responses.create({ model: "m", input: "Hello" })).output_text, reply);
const response = await client.responses.stream({ model: "m", input: "Hello" }).finalResponse();
assert.equal(response.output[0].content[0].text, reply);

const broken = { ...call, messages: [{ role: "user", content: "break" }] };
await assert.rejects(client.chat.completions.stream(broken).finalChatCompletion(), /broke off its answer/);
await assert.rejects(client.responses.stream({ model: "m", input: "break" }).finalResponse(), /broke off its answer/);

await assert.rejects(client.embeddings.create({ model: "m", input: {} }), OpenAI.BadRequestError);
await assert.rejects(new OpenAI({ apiKey: blockedKey }).responses.create({ model: "m", input: "a" }), OpenAI.PermissionDeniedError);
await assert.rejects(client.chat.completions.create({ ...call, model: "none" }), OpenAI.NotFoundError);
await assert.rejects(new OpenAI({ apiKey: "hg-wrong" }).chat.completions.create(call), OpenAI.AuthenticationError);
await assert.rejects(
  new OpenAI({ apiKey: brokeKey }).chat.completions.create(call),
  (error) => error instanceof OpenAI.RateLimitError && error.code === "insufficient_quota",
);

// One of these is refused, and the SDK waits for as long as it is told to and tries again.
const paced = new OpenAI({ apiKey: pacedKey });
await Promise.all([paced.chat.completions.create(call), paced.chat.completions.create(call)]);
