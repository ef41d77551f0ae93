apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 3
  template:
    spec:
      containers:
        - name: api
          image: shop/api:1.9.0
          resources:
            limits: {cpu: 500m, memory: 512Mi}
        - name: proxy
          image: envoy:1.30
---
apiVersion: v1
kind: Service
metadata:
  name: api
spec:
  ports:
    - port: 80
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mailer
spec:
  replicas: 2
  template:
    spec:
      containers:
        - name: mailer
          image: shop/mailer:0.7.2
          args:
            - |
              send --all
              sleep 60
