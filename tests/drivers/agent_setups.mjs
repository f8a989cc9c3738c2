// The files under HOME and the variables that point each real agent at the model at `url`.

const KEY = "dummy-key";

export const commonEnvironment = (url) => ({
  AWS_EC2_METADATA_DISABLED: "true",
  METADATA_SERVER_DETECTION: "none",
  DO_NOT_TRACK: "1",
  // The model refuses to forward, so stray requests fail at once and show in its log.
  HTTPS_PROXY: url,
  NO_PROXY: "127.0.0.1",
});

const claudeCode = (url) => ({
  files: {},
  environment: {
    ANTHROPIC_API_KEY: KEY,
    ANTHROPIC_BASE_URL: url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_AUTOUPDATER: "1",
    DISABLE_TELEMETRY: "1",
  },
});

const codex = (url) => ({
  files: {
    ".codex/config.toml": `model_provider = "scripted"
cli_auth_credentials_store = "file"
check_for_update_on_startup = false
analytics.enabled = false
features.apps = false
features.plugins = false

[model_providers.scripted]
name = "Scripted"
base_url = "${url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
`,
  },
  environment: { OPENAI_API_KEY: KEY },
});

const opencode = (url) => ({
  files: {
    ".config/opencode/opencode.json": JSON.stringify({
      $schema: "https://opencode.ai/config.json",
      enabled_providers: ["scripted"],
      model: "scripted/first",
      provider: {
        scripted: {
          npm: "@ai-sdk/openai-compatible",
          options: { baseURL: `${url}/v1`, apiKey: KEY },
          models: { first: { limit: { context: 200000, output: 8000 } }, second: {} },
        },
      },
    }),
    // OpenCode installs a package as it starts, and a 404 ends that without retries.
    ".npmrc": `registry=${url}\n`,
  },
  environment: {
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
  },
});

const gemini = (url) => ({
  files: {
    ".gemini/settings.json": JSON.stringify({
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      model: { name: "gemini-2.5-pro" },
      privacy: { usageStatisticsEnabled: false },
      security: { auth: { selectedType: "gemini-api-key" } },
    }),
  },
  environment: {
    GEMINI_API_KEY: KEY,
    GEMINI_CLI_TRUST_WORKSPACE: "true",
    GOOGLE_GEMINI_BASE_URL: url,
  },
});

const copilot = (url) => ({
  files: {},
  environment: {
    // Among what this allows is trust in the folder, without which it reads no hook there.
    COPILOT_ALLOW_ALL: "true",
    COPILOT_AUTO_UPDATE: "false",
    COPILOT_MODEL: "scripted",
    COPILOT_OFFLINE: "true",
    COPILOT_PROVIDER_API_KEY: KEY,
    COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
  },
});

const cline = (url) => ({
  files: {
    ".cline/data/settings/providers.json": JSON.stringify({
      version: 1,
      lastUsedProvider: "openai-compatible",
      providers: {
        "openai-compatible": {
          settings: {
            provider: "openai-compatible",
            apiKey: KEY,
            baseUrl: `${url}/v1`,
            model: "scripted",
          },
          updatedAt: "2026-01-01T00:00:00.000Z",
          tokenSource: "manual",
        },
      },
    }),
  },
  environment: { CLINE_NO_AUTO_UPDATE: "1" },
});

export const AGENTS = { "claude-code": claudeCode, cline, codex, copilot, gemini, opencode };
