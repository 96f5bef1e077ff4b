const { defineConfig } = require("@medusajs/framework/utils")

module.exports = defineConfig({
  admin: { disable: true },
  projectConfig: {
    databaseUrl: process.env.DATABASE_URL,
    http: { jwtSecret: process.env.SECRET, cookieSecret: process.env.SECRET, storeCors: "", adminCors: "", authCors: "" },
  },
})
